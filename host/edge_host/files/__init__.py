"""Users' files in and out. One module a container; what the columns mean is the gateway's to say."""
