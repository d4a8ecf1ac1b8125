package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pooldeck/internal/generated"
)

const commandsHead = `# Commands

<!-- make docs writes this page. -->

` + "`pooldeck` alone opens the console. A pool's address is `SOURCE/REGION/CLUSTER/POOL`, with `-` where there is no region." + `
Any unambiguous tail names it, as does ` + "`SOURCE/CLUSTER/POOL`" + `, and the cloud's id works in place of a name.
Exit codes and JSON fields are in [scripting](scripting.md). ` + "`pooldeck completion --help`" + ` sets up a shell to complete
addresses from the last listing.
`

func flagTable(flags *pflag.FlagSet, except func(*pflag.Flag) bool) string {
	var rows strings.Builder
	flags.VisitAll(func(flag *pflag.Flag) {
		if except(flag) {
			return
		}
		value, help := pflag.UnquoteUsage(flag)
		spelling := strings.TrimSpace("--" + flag.Name + " " + value)
		switch {
		case flag.NoOptDefVal == "true":
			spelling = "--" + flag.Name
		case flag.NoOptDefVal != "":
			spelling = "--" + flag.Name + "[=" + value + "]"
		}
		if flag.Shorthand != "" {
			spelling = "-" + flag.Shorthand + ", " + spelling
		}
		fmt.Fprintf(&rows, "| `%s` | %s |\n", strings.ReplaceAll(spelling, "|", `\|`), help)
	})
	if rows.Len() == 0 {
		return ""
	}
	return "\n| Flag | Meaning |\n|---|---|\n" + rows.String()
}

func TestDocsCommands(t *testing.T) {
	root, write := (&program{}).root(), &cobra.Command{}
	addWriteFlags(write)
	none := func(*pflag.Flag) bool { return false }
	var page strings.Builder
	page.WriteString(commandsHead + "\n## Flags of every command\n" + flagTable(root.PersistentFlags(), none))
	page.WriteString("\n## Flags of every write\n" + flagTable(write.Flags(), none))
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n", group.ID)
		for _, command := range slices.DeleteFunc(slices.Clone(root.Commands()), func(c *cobra.Command) bool { return c.GroupID != group.ID }) {
			fmt.Fprintf(&page, "\n### `%s`\n\n%s\n", command.Use, cmp.Or(command.Long, command.Short+"."))
			writes := command.Flags().Lookup("dry-run") != nil
			page.WriteString(flagTable(command.Flags(), func(flag *pflag.Flag) bool { return writes && write.Flags().Lookup(flag.Name) != nil }))
			if command.Example != "" {
				fmt.Fprintf(&page, "\n```sh\n%s\n```\n", strings.ReplaceAll(command.Example, "  pooldeck", "pooldeck"))
			}
		}
	}
	generated.Check(t, "../../docs/commands.md", page.String())
}
