# The viewer: its server and its embedded files.
