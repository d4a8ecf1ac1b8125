package eks

import (
	"context"
	"encoding/base64"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"pooldeck/backend"
)

func (a amazon) KubeAccess(ctx context.Context, cluster backend.Cluster) (backend.KubeAccess, error) {
	_, described, err := a.findCluster(ctx, cluster.Ref)
	if err != nil {
		return backend.KubeAccess{}, err
	}
	authority, err := base64.StdEncoding.DecodeString(aws.ToString(orZero(described.CertificateAuthority).Data))
	if err != nil {
		return backend.KubeAccess{}, backend.Errorf(backend.KindUnreachable, "the cluster's certificate authority is not base64")
	}
	name := aws.ToString(described.Name)
	if described.OutpostConfig != nil && described.Id != nil {
		name = *described.Id // how a cluster on an Outpost knows itself
	}
	return backend.KubeAccess{
		Server: aws.ToString(described.Endpoint), CA: authority,
		Token: func(ctx context.Context) (string, error) { return a.token(ctx, cluster.Region, name) },
	}, nil
}

// token signs a GetCallerIdentity for the cluster to make. Nothing is sent to STS from here.
func (a amazon) token(ctx context.Context, region, cluster string) (string, error) {
	c, err := a.in(ctx, region)
	if err != nil {
		return "", err
	}
	signer := sts.NewPresignClient(sts.New(sts.Options{Region: c.region, Credentials: c.credentials}, sts.WithAPIOptions(
		smithyhttp.SetHeaderValue("X-K8s-Aws-Id", cluster), smithyhttp.SetHeaderValue("X-Amz-Expires", "60"),
	)))
	signed, err := signer.PresignGetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if failure, ok := errors.AsType[*backend.Error](err); ok {
		c.expire()
		return "", failure
	}
	if err != nil {
		return "", c.login.failure(innermost(err).Error())
	}
	return "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed.URL)), nil
}
