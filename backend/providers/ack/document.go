package ack

import (
	"bytes"
	"context"
	"encoding/json"

	"pooldeck/backend"
)

func (p *provider) Document(ctx context.Context, ref backend.Ref) ([]byte, error) {
	raw, err := p.readRaw(ctx, ref)
	if err != nil {
		return nil, err
	}
	document, err := decodeObject(raw)
	if err != nil {
		return nil, err
	}
	maskSecrets(map[string]any(document))
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(document)
	return text.Bytes(), err
}

func (p *provider) readRaw(ctx context.Context, ref backend.Ref) (json.RawMessage, error) {
	ref, err := p.withClusterID(ctx, ref)
	if err != nil {
		return nil, err
	}
	if ref.Pool == "" && ref.PoolID == "" {
		return read[json.RawMessage](ctx, p.client, clusterDetailCall(ref))
	}
	if ref, err = p.withIDs(ctx, ref); err != nil {
		return nil, err
	}
	return p.readRawPool(ctx, ref)
}
