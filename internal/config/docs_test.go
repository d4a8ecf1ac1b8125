package config

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"pooldeck/backend"
	"pooldeck/internal/generated"
	"pooldeck/keymap"
)

type object = map[string]any

func objectSchema(keys []key) object {
	properties := object{}
	for _, key := range keys {
		described := key.schema
		described.Description = key.help
		properties[key.name] = described
	}
	return object{"type": "object", "additionalProperties": false, "properties": properties}
}

func sourceSchema(keys []key) object {
	var rules []object
	for _, sourceType := range Types {
		foreign := object{}
		for _, key := range keys {
			if !key.belongsTo(sourceType) {
				foreign[key.name] = false
			}
		}
		then := object{"properties": foreign}
		if sourceType == Crossplane {
			then["required"] = []string{"context"}
		}
		rules = append(rules, object{"if": object{"properties": object{"type": object{"const": sourceType}}}, "then": then})
	}
	source := objectSchema(keys)
	source["required"], source["allOf"] = []string{"name", "type"}, rules
	return source
}

func TestDocsSchema(t *testing.T) {
	r := &reader{}
	root := objectSchema(r.configKeys(&Config{}))
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "pooldeck config"
	root["definitions"] = object{
		"source": sourceSchema(r.sourceKeys(&Source{})),
		"budget": objectSchema(budgetKeys(&backend.Budget{})),
		"keys": object{
			"type": "object", "propertyNames": object{"enum": keymap.Actions()},
			"additionalProperties": object{"type": []string{"array", "string", "integer"}, "items": object{"type": []string{"string", "integer"}}},
		},
	}
	text, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	generated.Check(t, "../../docs/config.schema.json", string(text)+"\n")
}

// The page is written by hand down to its tables.
func TestDocsKeyTables(t *testing.T) {
	const path, mark = "../../docs/config.md", "<!-- make docs writes the rest. -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(page), mark)
	var tables strings.Builder
	r := &reader{}
	for _, table := range []struct {
		title string
		keys  []key
	}{{"Top-level keys", r.configKeys(&Config{})}, {"Keys of a source", r.sourceKeys(&Source{})}, {"Keys of a budget", budgetKeys(&backend.Budget{})}} {
		fmt.Fprintf(&tables, "\n## %s\n\n| Key | Meaning |\n|---|---|\n", table.title)
		for _, key := range table.keys {
			help := key.help
			if key.only != nil {
				help += " For " + listTypes(key.only) + "."
			}
			fmt.Fprintf(&tables, "| `%s` | %s |\n", key.name, help)
		}
	}
	generated.Check(t, path, prose+mark+tables.String())

	_, example, _ := strings.Cut(prose, "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	if config, err := load(t, example); err != nil || len(config.Sources) < len(Types) {
		t.Errorf("the page's example gives %d sources: %v", len(config.Sources), err)
	}
}
