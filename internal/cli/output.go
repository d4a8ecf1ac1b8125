package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"go.yaml.in/yaml/v3"

	"pooldeck/backend"
)

// line writes one line, in which nothing can act on a terminal.
func line(to io.Writer, format string, args ...any) {
	fmt.Fprintln(to, backend.Printable(fmt.Sprintf(format, args...)))
}

func (p *program) say(format string, args ...any) { line(p.stderr, format, args...) }

// emit writes a result as JSON or YAML or, by draw, for people.
func emit[T any](p *program, result T, draw func(io.Writer)) error {
	out := bufio.NewWriter(p.stdout)
	if p.format == asTable {
		draw(out)
		return out.Flush()
	}
	data, err := encode(result, p.format, "  ")
	if err != nil {
		return err
	}
	_, _ = out.Write(data) // Flush reports it
	return out.Flush()
}

// encode gives JSON, on one line unless there is an indent, or YAML.
func encode[T any](result T, as format, indent string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(result); err != nil {
		return nil, err
	}
	data := escapeControls(text.Bytes())
	if as == asYAML {
		return toYAML(data)
	}
	return data, nil
}

// unescaped is what JSON and YAML encoders let through, and a terminal acts on.
var unescaped = regexp.MustCompile(`[\x{7f}-\x{9f}\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// escapeControls is for text in which they can only be inside double quotes.
func escapeControls(text []byte) []byte {
	return unescaped.ReplaceAllFunc(text, func(control []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(control)[0]) })
}

// toYAML keeps the order of the JSON's fields.
func toYAML(data []byte) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	unquotePlain(&document)
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(&document), encoder.Close())
	return escapeControls(text.Bytes()), err
}

// plainScalar is text that no YAML version reads as anything but itself.
var (
	plainScalar = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
	yamlKeyword = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

func unquotePlain(node *yaml.Node) {
	if node.Kind != yaml.ScalarNode || plainScalar.MatchString(node.Value) && !yamlKeyword.MatchString(node.Value) {
		node.Style = 0
	}
	for _, child := range node.Content {
		unquotePlain(child)
	}
}

// table writes rows in columns, the first row being their titles.
func table(to io.Writer, rows [][]string) { new(columns).write(to, rows) }

// columns are the widths of a table that is written in parts. They only grow.
type columns []int

func (c *columns) write(to io.Writer, rows [][]string) {
	widths := *c
	for _, row := range rows {
		for i := range row {
			row[i] = backend.Printable(row[i])
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	*c = widths
	for _, row := range rows {
		var text strings.Builder
		for i, cell := range row {
			text.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		fmt.Fprintln(to, strings.TrimRight(text.String(), " "))
	}
}

func stamp(at time.Time) string {
	if at.IsZero() {
		return backend.Absent
	}
	return at.Local().Format(time.DateTime)
}
