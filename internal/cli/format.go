package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pooldeck/backend"
)

type format string

const (
	asTable format = "table"
	asJSON  format = "json"
	asYAML  format = "yaml"
	// Only some commands have these.
	asWide format = "wide"
	asName format = "name"
)

func parseFormat(text string) (format, error) {
	switch chosen := format(strings.ToLower(strings.TrimSpace(text))); chosen {
	case asTable, asJSON, asYAML, asWide, asName:
		return chosen, nil
	}
	return "", errors.New("use table, json or yaml or, for some listings, wide or name")
}

// alsoPrints gives a command's annotations.
func alsoPrints(formats ...format) map[string]string {
	annotations := map[string]string{}
	for _, extra := range formats {
		annotations[string(extra)] = "yes"
	}
	return annotations
}

func formatsOf(command *cobra.Command) []string {
	formats := []string{string(asTable), string(asJSON), string(asYAML)}
	for _, extra := range []format{asWide, asName} {
		if command.Annotations[string(extra)] != "" {
			formats = append(formats, string(extra))
		}
	}
	return formats
}

// settleFormat comes before the command runs, so that no write is sent whose results could not be printed.
func (p *program) settleFormat(command *cobra.Command) error {
	if (p.format == asWide || p.format == asName) && command.Annotations[string(p.format)] == "" {
		return fmt.Errorf("%s has no -o %s; use one of %s", command.CommandPath(), p.format, strings.Join(formatsOf(command), ", "))
	}
	if p.format == asWide {
		p.format, p.wide = asTable, true
	}
	return nil
}

func (p *program) emitNames(names []string) error {
	out := bufio.NewWriter(p.stdout)
	for _, name := range names {
		line(out, "%s", name)
	}
	return out.Flush()
}

// addressesOf gives ids in place of the names that several of them have, so that each names one thing.
func addressesOf(refs []backend.Ref) []string {
	uses := map[backend.Address]int{}
	for _, ref := range refs {
		uses[ref.Address]++
	}
	return backend.Map(refs, func(ref backend.Ref) string {
		if uses[ref.Address] > 1 {
			ref.Cluster, ref.Pool = cmp.Or(ref.ClusterID, ref.Cluster), cmp.Or(ref.PoolID, ref.Pool)
		}
		return ref.String()
	})
}
