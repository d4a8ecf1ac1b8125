// Pooldeck is a terminal console for Kubernetes node pools across clouds.
package main

import (
	"os"
	_ "time/tzdata" // without a zone's rules, as in a small container, TZ would silently mean UTC

	"pooldeck/internal/cli"
)

func main() { os.Exit(cli.Main()) }
