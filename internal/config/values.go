package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"pooldeck/backend/descriptor"
	"pooldeck/backend/filter"
)

// value is how one key is read, and how the JSON Schema describes it. The
// error of read follows the key's name in a sentence.
type value struct {
	schema schema
	read   func(*yaml.Node) error
}

// schema is the part of JSON Schema that describes a value.
type schema struct {
	Type        string   `json:"type,omitempty"`
	Description string   `json:"description,omitempty"`
	Enum        []string `json:"enum,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Minimum     float64  `json:"minimum,omitempty"`
	Maximum     float64  `json:"maximum,omitempty"`
	Items       *schema  `json:"items,omitempty"`
	Values      *schema  `json:"additionalProperties,omitempty"`
	Ref         string   `json:"$ref,omitempty"`
}

func scalarText(node *yaml.Node) (string, error) {
	text := strings.TrimSpace(node.Value)
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", errors.New("takes one value, not a list or pairs")
	case strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!"):
		return "", errors.New("starts with !, which YAML reads as a tag; put it in quotes")
	case isNull(node) || text == "":
		return "", errors.New("has no value; give it one, or remove it")
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", errors.New("holds a line break or a control character; write it on one line, and a path with backslashes in single quotes")
	}
	return text, nil
}

func scalar[T any](into *T, described schema, convert func(string) (T, error)) value {
	return value{described, func(node *yaml.Node) error {
		text, err := scalarText(node)
		if err == nil {
			*into, err = convert(text)
		}
		return err
	}}
}

func matching(into *string, pattern *regexp.Regexp, rule string) value {
	return scalar(into, schema{Type: "string", Pattern: pattern.String()}, func(text string) (string, error) {
		if !pattern.MatchString(text) {
			return "", errors.New(rule)
		}
		return text, nil
	})
}

func boolean(into *bool) value {
	return scalar(into, schema{Type: "boolean"}, func(text string) (bool, error) {
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			return true, nil
		case "false", "no", "off":
			return false, nil
		}
		return false, errors.New("must be true or false")
	})
}

const mostCalls = 100_000

func wholeNumber(into *int) value {
	return scalar(into, schema{Type: "integer", Minimum: 1, Maximum: mostCalls}, func(text string) (int, error) {
		if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= mostCalls {
			return n, nil
		}
		return 0, fmt.Errorf("must be a whole number from 1 to %d", mostCalls)
	})
}

func rate(into *float64) value {
	const least = 0.1
	return scalar(into, schema{Type: "number", Minimum: least, Maximum: mostCalls}, func(text string) (float64, error) {
		if n, err := strconv.ParseFloat(text, 64); err == nil && n >= least && n <= mostCalls {
			return n, nil
		}
		return 0, fmt.Errorf("must be a number from %v to %d, such as 2.5", least, mostCalls)
	})
}

func period(into *time.Duration) value {
	return scalar(into, schema{Type: "string", Pattern: `^([0-9.]+(ms|s|m|h))+$`}, func(text string) (time.Duration, error) {
		length, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
		if err != nil || length < time.Second || length > 24*time.Hour {
			return 0, errors.New("must be a time with its unit, from 1s to 24h, such as 30s or 2m")
		}
		return length, nil
	})
}

func (r *reader) path(into *string) value {
	return scalar(into, schema{Type: "string"}, func(text string) (string, error) { return Expand(text, r.dir) })
}

func (r *reader) providerValue(own descriptor.Key, into descriptor.Values) value {
	var text string
	var on bool
	plain := scalar(&text, schema{Type: "string"}, func(text string) (string, error) { return text, nil })
	switch {
	case own.Kind == descriptor.Switch:
		plain = boolean(&on)
	case own.Kind == descriptor.Path:
		plain = r.path(&text)
	case own.Pattern != nil:
		plain = matching(&text, own.Pattern, own.Rule)
	}
	return value{plain.schema, func(node *yaml.Node) error {
		err := plain.read(node)
		into[own.Name] = cmp.Or(text, strconv.FormatBool(on))
		return err
	}}
}

// ParseType reads the type of a source, in any letter case.
func ParseType(text string) (string, error) {
	if typed := strings.ToLower(strings.TrimSpace(text)); slices.Contains(Types, typed) {
		return typed, nil
	}
	return "", fmt.Errorf("must be one of %s", strings.Join(Types, ", "))
}

func poolFilter(into *string) value {
	return scalar(into, schema{Type: "string"}, func(text string) (string, error) {
		if _, err := filter.Parse(text, Types); err != nil {
			return "", errors.New(`is not a filter; write one such as "name:system*", and try it with ` + "`pooldeck pools FILTER`")
		}
		return text, nil
	})
}

func endpoint(into *string) value {
	return scalar(into, schema{Type: "string", Pattern: "^https?://"}, func(text string) (string, error) {
		address, err := url.Parse(text)
		switch {
		case err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http":
			return "", errors.New("must be a URL, such as https://HOST or http://127.0.0.1:5000")
		case address.User != nil || strings.ContainsAny(text, "?#"):
			return "", errors.New("may hold no user, password, query or fragment; leave only the scheme, host and path")
		}
		address.Host = strings.ToLower(address.Host)
		if address.Scheme == "http" && !isLoopback(address.Hostname()) {
			return "", errors.New("would send credentials unencrypted; use https, since http is only for localhost, 127.0.0.1 and [::1]")
		}
		return strings.TrimRight(address.String(), "/"), nil
	})
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func (r *reader) regions(into *[]string) value {
	described := schema{Type: "array", Items: &schema{Type: "string", Pattern: descriptor.RegionName.String()}}
	return value{described, func(node *yaml.Node) error {
		const mostRegions = 100
		fault := fmt.Errorf("must list 1 to %d regions by their ids, such as [eu-west-1, us-east-1]", mostRegions)
		for _, item := range r.items(node) {
			text, err := scalarText(item)
			if err != nil {
				return fault
			}
			for region := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(text), ",", " ")) {
				if !slices.Contains(*into, region) {
					*into = append(*into, region)
				}
				if !descriptor.RegionName.MatchString(region) || len(*into) > mostRegions {
					return fault
				}
			}
		}
		if len(*into) == 0 {
			return fault
		}
		return nil
	}}
}

func (r *reader) contexts(into *map[string]string) value {
	return value{schema{Type: "object", Values: &schema{Type: "string"}}, func(node *yaml.Node) error {
		*into = map[string]string{}
		// Two clusters can differ by letter case alone.
		for _, entry := range r.entries(node, "contexts", strings.TrimSpace) {
			context, err := scalarText(entry.value)
			if err != nil {
				r.fail(entry.at, "this cluster's context %v", err)
			}
			(*into)[entry.name] = context
		}
		return nil
	}}
}
