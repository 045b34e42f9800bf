"""What `cli` and `viewer` share: their options, their messages and their exit statuses."""
