package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pooldeck/backend"
	"pooldeck/backend/descriptor"
	"pooldeck/backend/discover"
	"pooldeck/backend/providers"
	"pooldeck/internal/config"
)

const probeWait = 20 * time.Second

func (p *program) initCommand() *cobra.Command {
	var asks bool
	var wait time.Duration
	command := &cobra.Command{
		Use: "init", Short: "Write a commented config from the logins on this machine", Args: takes(0, 0),
		Long: "Writes a first config, to the usual place or to --config, and never replaces a file. " +
			"Each account gets one source, and comments say what was picked or assumed. " +
			"Without --probe it calls nothing and runs no login program.\n\n" +
			"It looks for " + strings.Join(providers.Facts(func(p descriptor.Provider) string { return p.Finds }), "; ") + ".",
		RunE: func(command *cobra.Command, _ []string) error {
			switch {
			case p.demo:
				return usagef("init reads this machine's logins, which --demo never does; `pooldeck sandbox` writes a config for the demo")
			case wait != 0 && !asks:
				return usagef("--timeout is for --probe; without that, init waits for nothing")
			case !asks:
				return p.writeStarter(command.Context(), nil)
			}
			probe := &discover.Probe{Connection: backend.Connection{UserAgent: "pooldeck/" + version()}, Wait: cmp.Or(wait, probeWait), CloudOnly: p.cloudOnly}
			if isTerminal(p.stdin) && isTerminal(p.stderr) {
				probe.Ask = p.asker()
			}
			return p.writeStarter(command.Context(), probe)
		},
	}
	command.Flags().BoolVar(&asks, "probe", false, "log in, and ask for each login's account, the regions that have clusters, and what each context serves")
	command.Flags().Var(parsed(&wait, parseTimeout), "timeout", fmt.Sprintf("with --probe, give up on each of its three rounds after this `time` (default %v)", probeWait))
	return command
}

func (p *program) writeStarter(ctx context.Context, probe *discover.Probe) error {
	path, _, err := config.Locate(p.configPath)
	if err == nil && path == "" {
		err = errors.New("there is no home directory; name the file with --config")
	}
	if err != nil {
		return usage(err)
	}
	// Writing finds this out too, but only after a probe.
	if _, err := os.Lstat(path); err == nil {
		return alreadyThere(path)
	}
	if probe != nil {
		p.say("Asking the clouds and clusters, in three rounds of at most %v…", probe.Wait)
	}
	found := discover.Find(ctx, providers.All(), probe)
	if ctx.Err() != nil {
		return errors.New("interrupted; nothing was written")
	}
	text, err := config.Starter(found.Blocks)
	if err == nil {
		err = writeNew(path, text)
	}
	if err != nil {
		return err
	}
	used, offered := found.Counts()
	rest := ""
	if offered > 0 {
		rest = fmt.Sprintf(", and %d more commented out", offered)
	}
	p.say("Wrote %s, with %s%s.", path, backend.Counted(used, "source"), rest)
	for _, doubt := range found.Doubts {
		p.say("  %s", doubt)
	}
	if used == 0 {
		p.say("Uncomment or add a source, then run: pooldeck doctor")
	} else {
		p.say("Read it, mark production sources `protected: true`, then run: pooldeck doctor")
	}
	return nil
}

func alreadyThere(path string) error {
	return fmt.Errorf("%s already exists, and is left as it is; edit it, or name another file with --config", path)
}

func writeNew(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return alreadyThere(path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path) // half a config would be read as a whole one
	}
	return err
}

// anyOf words one fact of the providers for a help text.
func anyOf(fact func(descriptor.Provider) string) string {
	return strings.Join(providers.Facts(fact), ", or ")
}
