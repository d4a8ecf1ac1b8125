// Package themes gives the console's colour roles their Lip Gloss styles.
package themes

import (
	"image/color"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
)

// Role is what a colour is for.
type Role uint8

// The roles.
const (
	Text      Role = iota // the terminal's own foreground, unless a theme says otherwise
	Muted                 // headings, units and what is out of date
	Border                // frames, and the empty part of a bar
	Accent                // keys, titles and the cursor
	OK                    // healthy, succeeded
	Warning               // needs a look
	Failing               // failing, failed, refused
	Busy                  // changing
	Suspended             // asleep
	Selection             // the background of the cursor's row
	roleCount
)

var roleNames = []string{"text", "muted", "border", "accent", "ok", "warning", "failing", "busy", "suspended", "selection"}

// Palette is a colour for each role. A nil colour is the terminal's own.
type Palette [roleCount]color.Color

// Choice is a theme: a palette for each kind of background. The zero Choice is auto.
type Choice struct {
	onDark, onLight Palette
	chosen          bool
}

// Palette is the theme's colours on a dark or a light background.
func (c Choice) Palette(darkBackground bool) Palette {
	if !c.chosen {
		c = builtIn["auto"]
	}
	if darkBackground {
		return c.onDark
	}
	return c.onLight
}

// Styles is a style for each role.
type Styles [roleCount]lipgloss.Style

// Styles is the theme as a terminal can show it.
func (c Choice) Styles(darkBackground bool, profile colorprofile.Profile) (styles Styles) {
	palette := c.Palette(darkBackground)
	for role, colour := range palette {
		if colour != nil && profile >= colorprofile.ANSI {
			styles[role] = lipgloss.NewStyle().Foreground(colour)
		}
	}
	styles[Selection] = lipgloss.NewStyle().Reverse(true)
	if profile < colorprofile.ANSI256 {
		// The nearest of 16 colours to a grey can be the background itself, and none is a safe ground for a row.
		styles[Muted], styles[Border] = lipgloss.NewStyle().Faint(true), lipgloss.NewStyle().Faint(true)
	} else if palette[Selection] != nil {
		styles[Selection] = lipgloss.NewStyle().Background(palette[Selection])
	}
	return styles
}

var (
	//             muted     border    accent    ok        warning   failing   busy      suspended selection
	dark  = colours(0x8f98b3, 0x4a5273, 0x82aaff, 0x8fd694, 0xf2c66d, 0xff7a8e, 0x6fd3e8, 0xc4a1ff, 0x2c3452)
	light = colours(0x5c6478, 0xa9b0c2, 0x1f5bd1, 0x15702f, 0x8a5a00, 0xc21f3a, 0x006c85, 0x7340c7, 0xdfe7fa)

	builtIn = map[string]Choice{
		"auto":  {onDark: dark, onLight: light},
		"dark":  {onDark: dark, onLight: dark},
		"light": {onDark: light, onLight: light},
		"high-contrast": {
			onDark:  colours(0xdadada, 0xbcbcbc, 0x87d7ff, 0x5fff5f, 0xffff00, 0xffafaf, 0x00ffff, 0xffafff, 0x0000af),
			onLight: colours(0x303030, 0x444444, 0x0000af, 0x005200, 0x5f3f00, 0x9e0000, 0x004f5f, 0x5f00af, 0xffff87),
		},
		// Good and bad are blue and orange, which every common kind of colour blindness tells apart.
		"colour-blind": {
			onDark:  colours(0x9aa0ad, 0x555b69, 0xd5dcf0, 0x56b4e9, 0xf0e442, 0xff9138, 0x9fe0d4, 0xdf9cc3, 0x30364a),
			onLight: colours(0x5c6270, 0xa9aebb, 0x27304d, 0x0064a0, 0x756400, 0xb04400, 0x006b57, 0x99407a, 0xe2e6f0),
		},
	}
)

// colours makes a palette from the roles after Text.
func colours(values ...uint32) Palette {
	var palette Palette
	for i, value := range values {
		palette[Muted+Role(i)] = rgb(value)
	}
	return palette
}

func rgb(value uint32) color.Color {
	return color.RGBA{R: uint8(value >> 16), G: uint8(value >> 8), B: uint8(value), A: 0xff}
}

// Names lists the built-in themes.
func Names() []string { return []string{"auto", "dark", "light", "high-contrast", "colour-blind"} }

// Load returns a built-in theme, or reads one from a YAML file. "" is auto.
func Load(nameOrPath string) (Choice, error) {
	if choice, ok := named(nameOrPath); ok {
		return choice, nil
	}
	return read(strings.TrimSpace(nameOrPath))
}

func named(name string) (Choice, bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	switch name {
	case "":
		name = "auto"
	case "color-blind":
		name = "colour-blind"
	}
	choice, ok := builtIn[name]
	choice.chosen = ok
	return choice, ok
}
