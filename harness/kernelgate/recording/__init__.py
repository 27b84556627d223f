"""Watching an unchanged program: counting its launches, recording them, and replaying them."""
