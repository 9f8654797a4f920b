"""The files that exactnets itself saves: networks and certificates, as JSON and optionally gzipped."""
