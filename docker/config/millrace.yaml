# The server and the workers of docker-compose.yml read this file; docs/reference/settings.md lists
# its keys. Files that it names, such as a taxonomy, go in this folder too.
#
# filing:
#   - folder: /{brand}/{campaign}
#   - folder: /inbox
