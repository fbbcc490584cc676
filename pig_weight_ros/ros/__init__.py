"""Nodes and message conversion. The only importer of rclpy."""
