package ack

import (
	"context"
	"encoding/json"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
)

func (p *provider) Document(ctx context.Context, ref backend.Ref) ([]byte, error) {
	raw, err := p.readRaw(ctx, ref)
	if err != nil {
		return nil, err
	}
	return mask.Document(raw)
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
