package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	faultsShown = 20
	// maxVisits stops aliases that multiply a small file into a huge one.
	maxVisits = 200_000
)

// reader walks a file's nodes and gathers its faults. A fault never quotes a
// value, since a secret may have been pasted in its place.
type reader struct {
	dir    string
	visits int
	faults []fault
}

type fault struct {
	line int
	text string
}

func parse(text []byte, path string) (Config, error) {
	config := Default()
	config.Path = path
	root, err := onlyDocument(text)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	r := &reader{dir: filepath.Dir(path)}
	if root != nil {
		r.readKeys(r.entries(root, "the config", strings.ToLower), "the config", r.configKeys(&config))
	}
	if r.visits > maxVisits {
		return Config{}, fmt.Errorf("%s: it holds more than the limit of %d values once its aliases are followed; write it with fewer", path, maxVisits)
	}
	if len(r.faults) > 0 {
		return Config{}, r.report(path)
	}
	return config, nil
}

// onlyDocument returns nil for a file that holds nothing.
func onlyDocument(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, text)
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts here; remove the --- and join the two", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

var unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)

func syntaxError(err error, text []byte) error {
	if found := unknownAnchor.FindStringSubmatch(err.Error()); found != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+found[1]))
		return fmt.Errorf("line %d: a value that starts with * is an alias, and this one has no anchor; put it in quotes", 1+bytes.Count(before, []byte("\n")))
	}
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(problem, "UTF-8") || strings.Contains(problem, "control characters") {
		return errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	if !strings.HasPrefix(problem, "line ") {
		problem = "line 1: " + problem // the parser leaves out the first line's number
	}
	return fmt.Errorf("%s; this is not valid YAML: check the brackets and quotes at or after that line, and indent with spaces", problem)
}

func (r *reader) fail(at *yaml.Node, format string, args ...any) {
	r.faults = append(r.faults, fault{at.Line, fmt.Sprintf(format, args...)})
}

func (r *reader) report(path string) error {
	slices.SortStableFunc(r.faults, func(a, b fault) int { return cmp.Compare(a.line, b.line) })
	faults := slices.Compact(r.faults)
	var lines []error
	for _, fault := range faults[:min(len(faults), faultsShown)] {
		lines = append(lines, fmt.Errorf("%s: line %d: %s", path, fault.line, fault.text))
	}
	if more := len(faults) - faultsShown; more > 0 {
		lines = append(lines, fmt.Errorf("and %d more", more))
	}
	return errors.Join(lines...)
}

// follow resolves an alias. Past the limit, every node is empty.
func (r *reader) follow(node *yaml.Node) *yaml.Node {
	r.visits++
	if r.visits > maxVisits {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	return cmp.Or(node.Alias, node)
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// items reads a list, or one thing as a list of one.
func (r *reader) items(node *yaml.Node) []*yaml.Node {
	node = r.follow(node)
	switch {
	case isNull(node):
		return nil
	case node.Kind != yaml.SequenceNode:
		return []*yaml.Node{node}
	}
	items := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		items[i] = r.follow(item)
	}
	return items
}

// entry is one key of a mapping, with its value.
type entry struct {
	name      string
	at, value *yaml.Node
}

// entries reads a mapping, with what it merges in. Names that canonical makes
// equal are the same key.
func (r *reader) entries(node *yaml.Node, what string, canonical func(string) string) []entry {
	node = r.follow(node)
	if isNull(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		r.fail(node, "%s must be made of `key: value` pairs", what)
		return nil
	}
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		name := strings.TrimSpace(r.follow(pair[0]).Value)
		if first, taken := lines[canonical(name)]; taken {
			r.fail(pair[0], "%s is also set on line %d; keep one of the two", quoteKey(name), first)
			continue
		}
		lines[canonical(name)] = pair[0].Line
		if pair[0].ShortTag() != "!!merge" {
			own = append(own, entry{name, pair[0], r.follow(pair[1])})
			continue
		}
		for _, other := range r.items(pair[1]) {
			merged = append(merged, r.entries(other, "what << merges", canonical)...)
		}
	}
	for _, inherited := range merged {
		if _, taken := lines[canonical(inherited.name)]; !taken {
			lines[canonical(inherited.name)] = inherited.at.Line
			own = append(own, inherited)
		}
	}
	return own
}

// readKeys reads the entries of a mapping whose keys are known, and returns those it held.
func (r *reader) readKeys(entries []entry, what string, keys []key) map[string]*yaml.Node {
	found := map[string]*yaml.Node{}
	for _, entry := range entries {
		i := slices.IndexFunc(keys, func(known key) bool { return strings.EqualFold(known.name, entry.name) })
		if i < 0 {
			r.fail(entry.at, "%s is unknown in %s; %s", quoteKey(entry.name), what, remedyForKey(entry.name, keys))
			continue
		}
		found[keys[i].name] = entry.at
		if err := keys[i].read(entry.value); err != nil {
			r.fail(entry.at, "%s %v", keys[i].name, err)
		}
	}
	return found
}
