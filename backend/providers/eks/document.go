package eks

import (
	"context"
	"encoding/json"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
)

func (p *provider) Document(ctx context.Context, ref backend.Ref) ([]byte, error) {
	if ref.Pool != "" {
		_, g, err := p.findGroup(ctx, ref)
		if err != nil {
			return nil, err
		}
		return mask.Document(json.RawMessage(g.body))
	}
	_, cluster, err := p.findCluster(ctx, ref)
	if err != nil {
		return nil, err
	}
	return mask.Document(json.RawMessage(cluster.body))
}
