"""YAML and the environment become a frozen Matrix; conditions and gates."""
