"""Pictures and HTML pages, for any command that makes one."""
