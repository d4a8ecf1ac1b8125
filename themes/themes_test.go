package themes

import (
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

// contrast is the ratio that WCAG defines.
func contrast(a, b color.Color) float64 {
	luminance := func(c color.Color) float64 {
		linear := func(channel uint32) float64 {
			v := float64(channel) / 0xffff
			if v <= 0.04045 {
				return v / 12.92
			}
			return math.Pow((v+0.055)/1.055, 2.4)
		}
		r, g, b, _ := c.RGBA()
		return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b) + 0.05
	}
	return max(luminance(a)/luminance(b), luminance(b)/luminance(a))
}

func TestBuiltInThemesCanBeRead(t *testing.T) {
	for name, least := range map[string]float64{"auto": 4.5, "colour-blind": 4.5, "high-contrast": 7} {
		choice, err := Load(name)
		if err != nil {
			t.Fatal(err)
		}
		for isDark, background := range map[bool]color.Color{true: color.Black, false: color.White} {
			palette := choice.Palette(isDark)
			for _, role := range []Role{Muted, Accent, OK, Warning, Failing, Busy, Suspended} {
				plain, selected := contrast(palette[role], background), contrast(palette[role], palette[Selection])
				if plain < least || selected < 4 {
					t.Errorf("%s, dark %v: %s has contrast %.1f, and %.1f on the cursor's row", name, isDark, roleNames[role], plain, selected)
				}
			}
		}
	}
}

func TestEveryNameLoadsInAnyCase(t *testing.T) {
	for _, name := range Names() {
		choice, err := Load(" " + strings.ToUpper(name) + " ")
		if err != nil || choice.Palette(true) != builtIn[name].onDark || choice.Palette(false) != builtIn[name].onLight {
			t.Errorf("%s: wrong colours, or %v", name, err)
		}
	}
}

func load(t *testing.T, text string) (Choice, error) {
	path := filepath.Join(t.TempDir(), "theme.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := "base: light\naccent: \"#ff77cc\"\nfailing: 196\nselection: default\n"
	want := light
	want[Accent], want[Failing], want[Selection] = rgb(0xff77cc), ansi.IndexedColor(196), nil
	for name, text := range map[string]string{
		"clean":     clean,
		"windows":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"utf-16":    "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"pasted":    strings.ReplaceAll(clean, " ", "\u00a0"),
		"shouted":   strings.ToUpper(clean),
		"reordered": "---\n# mine\naccent: ' #F7C '  \nfailing: '196'\nselection: default\nbase: light",
		"json":      `{"base": "light", "accent": "ff77cc", "failing": 196, "selection": "default"}`,
	} {
		if choice, err := load(t, text); err != nil || choice.Palette(true) != want {
			t.Errorf("%s: got %v, %v", name, choice.Palette(true), err)
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"ok: 2\naccent: #ff77cc":      "line 2: the colour is missing; # starts a comment",
		"acent: 1":                    `line 1: unknown key "acent"`,
		"ok: 256":                     `"256" is not a colour`,
		"ok: 1\nOK: 2":                "line 2: ok is already set on line 1",
		"base: solarized":             `base is "solarized"`,
		"- red":                       "a theme is a list of roles and colours",
		strings.Repeat("#\n", 64<<10): "larger than the limit of 64 KiB",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gave %v, want %q", text, err, want)
		}
	}
	if _, err := Load("solarized"); err == nil || !strings.Contains(err.Error(), "neither a theme (auto, dark") {
		t.Errorf("an unknown name gave %v", err)
	}
}
