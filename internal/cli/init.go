package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"pooldeck/backend/descriptor"
	"pooldeck/backend/providers"
	"pooldeck/internal/app"
	"pooldeck/internal/config"
)

func (p *program) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init", Short: "Write a commented config from the logins on this machine", Args: takes(0, 0),
		Long: "Finds " + strings.Join(providers.Facts(func(p descriptor.Provider) string { return p.Finds }), "; ") + ". It calls no cloud, and never replaces a file.",
		RunE: func(*cobra.Command, []string) error {
			if p.demo {
				return usagef("init reads this machine's logins, which --demo never does; `pooldeck sandbox` writes a config for the demo")
			}
			path, _, err := config.Locate(p.configPath)
			if err == nil && path == "" {
				err = errors.New("there is no home directory; name the file with --config")
			}
			if err != nil {
				return usage(err)
			}
			sources := app.Infer()
			contexts, err := app.Candidates()
			if err != nil {
				p.say("Kubeconfig contexts were not read: %v", err)
			}
			text, err := config.Starter(sources, contexts)
			if err != nil {
				return err
			}
			if err := writeNew(path, text); err != nil {
				return err
			}
			p.say("Wrote %s. Sources found: %d. Contexts, commented out: %d.", path, len(sources), len(contexts))
			p.say("Mark production sources `protected: true`, then run: pooldeck doctor")
			return nil
		},
	}
}

func writeNew(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and is left as it is; edit it, or name another file with --config", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// anyOf words one fact of the providers for a help text.
func anyOf(fact func(descriptor.Provider) string) string {
	return strings.Join(providers.Facts(fact), ", or ")
}
