// Pooldeck is a terminal console for Kubernetes node pools across clouds.
package main

import (
	"os"

	"pooldeck/internal/cli"
)

func main() { os.Exit(cli.Main()) }
