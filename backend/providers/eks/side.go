package eks

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// service is an API that no listing or write depends on.
type service struct {
	// id names it in AWS's settings, name in a signature, and host in its address.
	id, name, host string
	budget         backend.Budget
	hasFIPS        bool
}

// sideClient calls a service within a budget of that service's own. No refusal of it ends the login.
type sideClient struct {
	*client
	service service
	config  aws.Config
	// endpoint is the source's, if it has one.
	endpoint string
	useFIPS  bool
}

// beside makes a client for a service in any region, with the login that the source has in one of its own.
func (s *sessions) beside(ctx context.Context, home string, to service, region string) (*sideClient, error) {
	c, err := s.in(ctx, home)
	if err != nil {
		return nil, err
	}
	gate := s.gates.For(s.conn, to.name+" "+c.login.account+" "+region, to.budget)
	side := &sideClient{
		client:  &client{region: region, gate: gate, login: c.login, credentials: c.credentials, expire: func() {}},
		service: to, config: c.config.Copy(), endpoint: s.conn.Endpoint,
		useFIPS: to.hasFIPS && c.eks.Options().EndpointOptions.UseFIPSEndpoint == aws.FIPSEndpointStateEnabled,
	}
	side.config.Region, side.config.HTTPClient = region, recorder{wire.Client(c.conn, gate), s.conn.UserAgent}
	return side, nil
}

// post signs a request for which the SDK's module is too large to be worth its few calls. It is for [call] to judge the answer.
func (c *sideClient) post(ctx context.Context, header http.Header, body []byte) (answer []byte, ok bool, err error) {
	address, err := c.address(ctx)
	if err != nil {
		return nil, false, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(address, "/")+"/", bytes.NewReader(body))
	if err != nil {
		return nil, false, err
	}
	keys, err := c.credentials.Retrieve(ctx)
	if err != nil {
		return nil, false, err
	}
	request.Header = header
	sum := sha256.Sum256(body)
	if err := v4.NewSigner().SignHTTP(ctx, keys, request, hex.EncodeToString(sum[:]), c.service.name, c.region, time.Now()); err != nil {
		return nil, false, err
	}
	response, err := c.config.HTTPClient.Do(request)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err = io.ReadAll(response.Body)
	return answer, response.StatusCode == http.StatusOK, err
}

func (c *sideClient) address(ctx context.Context) (string, error) {
	if chosen := cmp.Or(c.endpoint, c.configuredAddress(ctx), aws.ToString(c.config.BaseEndpoint)); chosen != "" {
		return chosen, nil
	}
	// Auto Scaling's rules know each partition's domain, and its address differs only in the name.
	like, err := autoscaling.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, autoscaling.EndpointParameters{Region: &c.region, UseFIPS: &c.useFIPS})
	return strings.Replace(like.URI.String(), "autoscaling", c.service.host, 1), err
}

// configuredAddress is the one that a variable or the profile gives this service alone, in the SDK's order.
func (c *sideClient) configuredAddress(ctx context.Context) string {
	if variable("AWS_ENDPOINT_URL") != "" && variable("AWS_ENDPOINT_URL_"+strings.ToUpper(c.service.id)) == "" {
		return ""
	}
	for _, source := range c.config.ConfigSources {
		if settings, ok := source.(interface {
			GetIgnoreConfiguredEndpoints(context.Context) (ignore, set bool, err error)
		}); ok {
			if ignore, set, _ := settings.GetIgnoreConfiguredEndpoints(ctx); ignore {
				return ""
			} else if set {
				break
			}
		}
	}
	for _, source := range c.config.ConfigSources {
		if settings, ok := source.(interface {
			GetServiceBaseEndpoint(context.Context, string) (address string, set bool, err error)
		}); ok {
			if address, set, _ := settings.GetServiceBaseEndpoint(ctx, c.service.id); set {
				return address
			}
		}
	}
	return ""
}

// needing names the right that a denied call lacks, which AWS's message does not always do.
func needing(right string, err error) error {
	if failure := backend.ErrorIn(err); failure != nil && failure.Kind == backend.KindDenied {
		failure = failure.WithRemedy("allow " + right + " in the login's IAM policy")
		// EC2 ends with a long code that differs in every answer, so that one refusal would pass for many.
		failure.Message, _, _ = strings.Cut(failure.Message, ". Encoded authorization failure message")
		return failure
	}
	return err
}

// apartFromLogin keeps the failure of a side call from asking for a code or a new login, which is for a listing to do.
func apartFromLogin(err error) error {
	if failure, ok := errors.AsType[*backend.Error](err); ok && failure.Kind == backend.KindLogin {
		return &backend.Error{Kind: backend.KindUnreachable, Code: failure.Code, Message: failure.Message}
	}
	return err
}
