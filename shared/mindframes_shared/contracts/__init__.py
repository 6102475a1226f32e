"""What services say to each other: jobs, messages and their encoding."""
