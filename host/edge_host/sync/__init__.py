"""The long-running companion of the gateways: it stores their readings, and sends them parameters."""
