package eks

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

var secretField = regexp.MustCompile(`(?i)(activationCode|userData|password|secret|secretKey|privateKey)$`)

func (p *provider) Document(ctx context.Context, ref backend.Ref) ([]byte, error) {
	if ref.Pool != "" {
		_, g, err := p.findGroup(ctx, ref)
		if err != nil {
			return nil, err
		}
		return masked(g.body)
	}
	c, err := p.in(ctx, ref.Region)
	if err != nil {
		return nil, err
	}
	cluster, err := p.findCluster(ctx, c, ref)
	if err != nil {
		return nil, err
	}
	return masked(cluster.body)
}

func masked(body []byte) ([]byte, error) {
	var document any
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return nil, wire.Unanswered(err, false)
	}
	mask(document)
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return text.Bytes(), err
}

func mask(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			mask(item)
		}
	case map[string]any:
		for name, field := range value {
			if _, isText := field.(string); isText && secretField.MatchString(name) {
				value[name] = backend.Masked
			} else if name != "tags" && name != "labels" {
				mask(field)
			}
		}
	}
}
