"""The ``cellogene`` command, and the server behind the dashboards."""
