package kube

import (
	"context"

	"pooldeck/backend/internal/kubeauth"
	"pooldeck/backend/internal/wire"
)

// Identity is the user name by which the cluster knows the client. It makes a Client a [backend.Signer].
func (c *Client) Identity(ctx context.Context) (string, error) {
	signedIn, err := c.login.current(ctx)
	if err != nil {
		return "", err
	}
	return kubeauth.UserName(ctx, signedIn.user, func(ctx context.Context, review *kubeauth.Review) error {
		request := c.core.Post().AbsPath(kubeauth.ReviewPath).SetHeader("Content-Type", "application/json").Body(wire.JSON(review))
		if err := request.Do(ctx).Into(review); err != nil {
			return c.failure("ask who is calling", err, false)
		}
		return nil
	})
}
