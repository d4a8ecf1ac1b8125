package config

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"pooldeck/backend/descriptor"
	"pooldeck/backend/providers"
)

func load(t *testing.T, text string) (Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	config, err := Load(path)
	config.Path = ""
	return config, err
}

const clean = `sources:
  - name: prod
    type: eks
    regions: [eu-west-1, us-east-1]
    protected: true
refresh: 90s
`

func TestAConfigReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := Default()
	want.Refresh = 90 * time.Second
	want.Sources = []Source{{Name: "prod", Type: "eks", Values: descriptor.Values{}, Regions: []string{"eu-west-1", "us-east-1"}, Protected: true}}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":    clean,
		"CRLF":     strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":      "\ufeff" + clean,
		"UTF-16":   utf16,
		"document": "# mine\n---\n" + clean + "---\n",
		"loose":    "Sources:\n- {Name: ' prod ', TYPE: EKS, regions: 'EU-WEST-1, us-east-1', Protected: 'Yes'}\nrefresh: 1m 30s",
		"merged":   "sources:\n- {<<: {type: eks, protected: true, name: other}, name: prod, regions: [eu-west-1, us-east-1]}\nrefresh: 90s",
		"JSON":     `{"sources": [{"name": "prod", "type": "eks", "regions": ["eu-west-1", "us-east-1"], "protected": true}], "refresh": "90s"}`,
	} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestABrokenConfigNamesItsCause(t *testing.T) {
	const secret = "wJalrXUtnFEMIK7MDENGbPxRfiCYzzzzzzzz/+"
	source := func(more string) string { return "sources:\n  - {name: a, type: eks}\n  - {" + more + "}\n" }
	for text, want := range map[string]string{
		source("name: b, type: eks, protectd: true"):              `line 3: the key "protectd" is unknown in a source; did you mean protected?`,
		source("name: A, type: ack"):                              "line 3: this source has the same name as the one on line 2",
		source("name: b, type: other"):                            "type must be one of eks, ack",
		source("name: b/c, type: eks"):                            "name must be one word",
		source("name: b, type: crossplane"):                       "the current one is never followed",
		source("name: b, type: k2, profile: x"):                   "profile is not a key of type k2",
		source("name: b, type: eks, readOnly: "):                  "readOnly has no value",
		source("name: b, type: eks, readOnly: 1, READONLY: no"):   "is also set on line 3",
		source("name: b, type: eks, regions: [evil.example/]"):    "regions must list",
		source("name: b, type: eks, endpoint: 'http://a.test'"):   "unencrypted",
		source("name: b, type: eks, secretKey: " + secret):        "the config holds no secrets",
		source("name: b, type: nubes, tokenEnv: " + secret):       "never the token itself",
		source("name: b, type: nubes, userAgent: Мозилла"):        "userAgent must be at most 256 printable ASCII",
		source(`name: b, type: nubes, userAgent: "a\r\nX: b"`):    "userAgent holds a line break",
		source("name: b, type: ack, userAgent: Mozilla/5.0"):      "userAgent is not a key of type ack",
		source("name: b, type: nubes, tokenEnv: A, tokenFile: b"): "tokenEnv and tokenFile are both set",
		source("name: b, type: ack, instanceRole: maybe"):         "instanceRole must be true or false",
		source("name: b, type: eks, systemPools: 'provider:aws'"): "is not a filter",
		"refresh: 30":                       "refresh must be a time with its unit",
		"sources:\n\t- name: a":             "line 2",
		clean + "---\n" + clean:             "a second YAML document",
		strings.Repeat("#", MaxBytes+1):     "larger than the limit",
		"sources: &a [{<<: *a, name: x}]\n": "limit",
	} {
		_, err := load(t, text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%.70q: got %v, want %q", text, err, want)
		}
	}
}

func TestLocate(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("POOLDECK_CONFIG", "")
	usual := filepath.Join(home, ".config", "pooldeck", "config.yaml")
	if path, absent, err := Locate(""); path != usual || !absent || err != nil {
		t.Errorf("with nothing: %s, %t, %v", path, absent, err)
	}
	t.Setenv("POOLDECK_CONFIG", "~/a.yaml")
	if path, absent, _ := Locate(""); path != filepath.Join(home, "a.yaml") || absent {
		t.Errorf("from the variable: %s, %t", path, absent)
	}
	if path, _, _ := Locate("b.yaml"); path != "b.yaml" {
		t.Errorf("from the flag: %s", path)
	}
}

func TestAFilterKnowsEveryTypeOfSource(t *testing.T) {
	for _, provider := range providers.All() {
		source := strings.TrimSuffix(provider.Example, "}") + ", systemPools: 'provider:" + provider.Type + "'}"
		if config, err := load(t, "sources: ["+source+"]"); err != nil || config.Sources[0].Type != provider.Type {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestAProvidersOwnKeysAreReadByTheirKind(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	config, err := load(t, "sources: [{name: a, PROFILE: 'false', credentialsFile: ~/keys, instanceRole: Yes, type: eks}, {name: b, type: ack, instanceRole: off}]")
	if err != nil {
		t.Fatal(err)
	}
	want := descriptor.Values{"profile": "false", "credentialsFile": "/home/me/keys", "instanceRole": "true"}
	if got := config.Sources[0].Values; !maps.Equal(got, want) || !got.On(descriptor.InstanceRole) || config.Sources[1].Values.On(descriptor.InstanceRole) {
		t.Errorf("got %+v", config.Sources)
	}
}

func TestAnEmptyListUnbindsAnActionAndABlankLeavesItAlone(t *testing.T) {
	config, err := load(t, "keys:\n  delete: []\n  clone:\n  scale: S\n")
	if want := map[string][]string{"delete": {}, "scale": {"S"}}; err != nil || !reflect.DeepEqual(config.Keys, want) {
		t.Errorf("got %v, %v; want %v", config.Keys, err, want)
	}
}
