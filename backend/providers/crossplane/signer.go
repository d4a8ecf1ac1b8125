package crossplane

import (
	"context"
	"net/http"

	"pooldeck/backend/internal/kubeauth"
)

type reviewReply struct{ *kubeauth.Review }

func (r reviewReply) genuine() bool { return r.Status.UserInfo.Username != "" }

// Identity is the user name in the management cluster. AWS sees only Crossplane's own role.
func (p *provider) Identity(ctx context.Context) (string, error) {
	open, err := p.api.session.Get(ctx, p.api.signIn)
	if err != nil {
		return "", err
	}
	return kubeauth.UserName(ctx, open.user, func(ctx context.Context, review *kubeauth.Review) error {
		_, err := p.api.do(ctx, call{method: http.MethodPost, path: kubeauth.ReviewPath, body: review}, &reviewReply{review})
		return err
	})
}
