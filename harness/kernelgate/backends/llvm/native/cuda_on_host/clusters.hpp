// Thread block clusters. A launch on llvm asks for none, so each block is a cluster of its own.
#pragma once

inline unsigned __clusterDimIsSpecified() { return 0; }
inline dim3 __clusterDim() { return {1, 1, 1}; }
inline dim3 __clusterRelativeBlockIdx() { return {0, 0, 0}; }
inline dim3 __clusterGridDimInClusters() { return gridDim; }
inline dim3 __clusterIdx() { return blockIdx; }
inline unsigned __clusterRelativeBlockRank() { return 0; }
inline unsigned __clusterSizeInBlocks() { return 1; }
inline unsigned __cluster_query_shared_rank(const void *) { return 0; }
inline void *__cluster_map_shared_rank(const void *shared, unsigned rank, kg::cuda::Place at = {}) {
    if (rank) kg::cuda::fail("the cluster has no block of that rank", at);
    return const_cast<void *>(shared);
}
inline void __threadfence_cluster() { __threadfence_block(); }
// Arriving never waits, so it may as well happen when the thread comes to wait.
inline void __cluster_barrier_arrive() {}
inline void __cluster_barrier_arrive_relaxed() {}
inline void __cluster_barrier_wait() { __barrier_sync(0); }
