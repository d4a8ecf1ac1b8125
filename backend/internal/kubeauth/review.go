package kubeauth

import (
	"context"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// ReviewPath is where `kubectl auth whoami` posts. Every user may, and nothing is stored.
const ReviewPath = "/apis/authentication.k8s.io/v1/selfsubjectreviews"

// Review is the request, and its answer.
type Review = authenticationv1.SelfSubjectReview

// UserName asks a cluster who its caller is, unless known has the answer. post fills in the review.
func UserName(ctx context.Context, known *wire.Session[string], post func(context.Context, *Review) error) (string, error) {
	name, err := known.Get(ctx, func(ctx context.Context) (_ *string, never time.Time, _ error) {
		review := &Review{TypeMeta: metav1.TypeMeta{APIVersion: "authentication.k8s.io/v1", Kind: "SelfSubjectReview"}}
		err := post(ctx, review)
		if kind := backend.KindOf(err); kind == backend.KindNotFound || kind == backend.KindUnsupported {
			err = nil // asking again would not help
		}
		return &review.Status.UserInfo.Username, never, err
	})
	if err != nil {
		return "", err
	}
	if *name == "" {
		return "", backend.Errorf(backend.KindUnsupported, "the cluster does not say who is calling, which needs Kubernetes 1.28 or later")
	}
	return *name, nil
}
