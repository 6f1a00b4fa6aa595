@rem Windows cannot start a shell script by itself.
@bash "%~dp0cargo" %*
