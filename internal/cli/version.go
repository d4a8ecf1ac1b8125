package cli

import (
	"cmp"
	"io"
	"runtime"

	"github.com/spf13/cobra"
)

// release is set by the linker, from the make targets.
var release string

func version() string { return cmp.Or(release, "dev") }

type versionRow struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (p *program) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			row := versionRow{version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			return emit(p, row, func(to io.Writer) { line(to, "pooldeck %s (%s, %s)", row.Version, row.Go, row.Platform) })
		},
	}
}
