package themes

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"go.yaml.in/yaml/v3"

	"pooldeck/backend/textfile"
)

const maxFileBytes = 64 << 10

func read(path string) (Choice, error) {
	data, err := textfile.Read(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Choice{}, fmt.Errorf("%q is neither a theme (%s) nor a file", path, strings.Join(Names(), ", "))
	}
	if err != nil {
		return Choice{}, fmt.Errorf("cannot read the theme: %w", err)
	}
	choice, err := parse(data)
	if err != nil {
		return Choice{}, fmt.Errorf("%s: %w", path, err)
	}
	return choice, nil
}

func parse(data []byte) (Choice, error) {
	choice, _ := named("auto")
	var document yaml.Node
	// Text copied from a web page has no-break spaces.
	if err := yaml.Unmarshal(bytes.ReplaceAll(data, []byte("\u00a0"), []byte(" ")), &document); err != nil {
		return Choice{}, fmt.Errorf(`%w; each line is a role and its colour, as in accent: "#82aaff"`, err)
	}
	if len(document.Content) == 0 {
		return choice, nil
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return Choice{}, fmt.Errorf(`line %d: a theme is a list of roles and colours, as in accent: "#82aaff"`, root.Line)
	}
	chosen, seen := map[Role]color.Color{}, map[string]int{}
	var faults []error
	for pair := range slices.Chunk(root.Content, 2) {
		key, value := strings.ToLower(strings.TrimSpace(pair[0].Value)), pair[1]
		if value.Alias != nil {
			value = value.Alias
		}
		var err error
		switch role := slices.Index(roleNames, key); {
		case seen[key] != 0:
			err = fmt.Errorf("%s is already set on line %d; keep one", key, seen[key])
		case key == "base":
			choice, err = base(value.Value)
		case role >= 0:
			chosen[Role(role)], err = parseColour(value.Value)
		default:
			err = fmt.Errorf("unknown key %q; the keys are base, %s", pair[0].Value, strings.Join(roleNames, ", "))
		}
		seen[key] = pair[0].Line
		if err != nil {
			faults = append(faults, fmt.Errorf("line %d: %w", pair[0].Line, err))
		}
	}
	for role, colour := range chosen {
		choice.onDark[role], choice.onLight[role] = colour, colour
	}
	return choice, errors.Join(faults...)
}

func base(name string) (Choice, error) {
	choice, ok := named(name)
	if !ok {
		return Choice{}, fmt.Errorf("base is %q; it must be one of %s", name, strings.Join(Names(), ", "))
	}
	return choice, nil
}

func parseColour(text string) (color.Color, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	digits, isHex := strings.CutPrefix(text, "#")
	if isHex && len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	if value, err := strconv.ParseUint(digits, 16, 32); err == nil && len(digits) == 6 {
		return rgb(uint32(value)), nil
	}
	if index, err := strconv.ParseUint(text, 10, 8); err == nil {
		return ansi.IndexedColor(index), nil
	}
	switch text {
	case "default":
		return nil, nil
	case "":
		return nil, errors.New(`the colour is missing; # starts a comment in YAML, so quote it, as in "#82aaff"`)
	}
	return nil, fmt.Errorf(`%q is not a colour; write "#rrggbb", a number from 0 to 255, or default`, text)
}
