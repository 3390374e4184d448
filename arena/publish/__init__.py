"""What readers see: tables, the site and the server."""
