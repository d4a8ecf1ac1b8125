package cli

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"pooldeck/backend"
	"pooldeck/backend/descriptor"
)

func (p *program) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export POOL", Short: "Write a pool as code: " + anyOf(func(p descriptor.Provider) string { return p.Exports }),
		Example: "  pooldeck export shop/web > web.yaml", Args: takes(1, 1), ValidArgsFunction: p.completeFirstPool,
		RunE: func(command *cobra.Command, args []string) error {
			return p.readingNamed(command.Context(), args[0], func(s *session, ref backend.Ref) error {
				file, omitted, err := s.fleet.Export(command.Context(), ref)
				if err != nil {
					return err
				}
				for _, part := range omitted {
					p.say("Left out: %s", part)
				}
				return p.writeExport(file)
			})
		},
	}
}

func (p *program) writeExport(file []byte) error {
	if p.format == asJSON {
		document, err := yaml.YAMLToJSON(file)
		if err != nil {
			return err
		}
		return emit(p, json.RawMessage(document), nil)
	}
	text := string(file)
	if isTerminal(p.stdout) {
		text = backend.PrintableLines(text)
	}
	_, err := io.WriteString(p.stdout, text)
	return err
}
