package cli

import (
	"io"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the linker in a release build.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	if release == "" {
		return "dev"
	}
	return release
}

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
