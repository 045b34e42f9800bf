"""What each command does, with no terminal. A job tells a `Reporter` what a person might want."""
