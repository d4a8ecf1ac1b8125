package eks

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"pooldeck/backend/internal/wire"
)

var stsService = service{name: "sts", budget: defaultBudget}

// identityRetry spares each pool of a bulk write the wait for an STS that cannot be reached.
const identityRetry = time.Minute

// callerIdentity is STS's latest answer. Whoever has filled turn may use the rest.
type callerIdentity struct {
	turn  chan struct{}
	of    *login
	arn   string
	err   error
	asked time.Time
}

func (a amazon) Identity(ctx context.Context) (string, error) {
	known := a.identity
	select {
	case known.turn <- struct{}{}:
		defer func() { <-known.turn }()
	case <-ctx.Done():
		return "", wire.Unanswered(ctx.Err(), false)
	}
	current := a.held()
	if current.fault != nil {
		return "", apartFromLogin(current.fault)
	}
	if known.of == current && (known.err == nil || time.Since(known.asked) < identityRetry) {
		return known.arn, known.err
	}
	c, err := a.beside(ctx, current.regions[0], stsService, current.regions[0])
	if err == nil {
		// Without keys nothing is asked, so there is no answer to remember.
		_, err = c.credentials.Retrieve(ctx)
	}
	if err != nil {
		return "", apartFromLogin(err)
	}
	known.arn, err = c.callerARN(ctx)
	known.of, known.err, known.asked = c.login, apartFromLogin(err), time.Now()
	return known.arn, known.err
}

func (c *sideClient) callerARN(ctx context.Context) (string, error) {
	api := sts.NewFromConfig(c.config, func(o *sts.Options) { o.BaseEndpoint = cmp.Or(optional(c.endpoint), o.BaseEndpoint) })
	got, err := read(ctx, c.client, api.GetCallerIdentity, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", err
	}
	if aws.ToString(got.out.Arn) == "" {
		return "", wire.Unanswered(errEmptyReply, false)
	}
	return *got.out.Arn, nil
}
