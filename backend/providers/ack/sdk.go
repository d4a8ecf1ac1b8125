package ack

// This is the only file that uses Alibaba's SDK, whose support has ended. The
// SDK composes and signs requests. It does not send them: its client has no
// context, races when shared, and panics on some error replies.

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/aliyun/alibaba-cloud-sdk-go/sdk/auth"
	"github.com/aliyun/alibaba-cloud-sdk-go/sdk/auth/credentials"
	"github.com/aliyun/alibaba-cloud-sdk-go/sdk/requests"
	"github.com/google/uuid"

	"pooldeck/backend"
)

var errSDKDebug = backend.Errorf(backend.KindLogin, "DEBUG=sdk makes Alibaba's SDK print what it signs, session tokens included").
	WithRemedy("unset DEBUG and start again")

// signedRequest makes the request for a call. Without keys it is left
// unsigned, as AssumeRoleWithOIDC is.
func signedRequest(ctx context.Context, base string, c call, with keys) (*http.Request, error) {
	if slices.Contains(strings.Split(os.Getenv("DEBUG"), ","), "sdk") {
		return nil, errSDKDebug
	}
	common := commonRequest(c)
	signer := credentials.NewStaticSTSCredentialsProvider(with.ID, with.Secret, with.Token)
	if err := auth.Sign(common.Ontology, nil, c.region, signer); err != nil {
		return nil, backend.Errorf(backend.KindRejected, "the request cannot be signed: %v", err)
	}
	query := url.Values{}
	for name, value := range common.QueryParams {
		if with.complete() || name != "AccessKeyId" && !strings.HasPrefix(name, "Signature") {
			query.Set(name, value)
		}
	}
	request, err := http.NewRequestWithContext(ctx, common.Method, base, bytes.NewReader(common.Content))
	if err != nil || request.URL.Host == "" {
		return nil, backend.Errorf(backend.KindRejected, "the source's endpoint is not a URL such as https://host")
	}
	request.URL.Path = strings.TrimSuffix(request.URL.Path, "/") + c.urlPath()
	request.URL.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	for name, value := range common.Headers {
		request.Header.Set(name, value)
	}
	return request, nil
}

func commonRequest(c call) *requests.CommonRequest {
	common := requests.NewCommonRequest()
	common.Version, common.ApiName, common.Method = c.service.version, c.action, c.method
	maps.Copy(common.QueryParams, c.query)
	maps.Copy(common.FormParams, c.form)
	if len(c.path) > 0 {
		common.PathPattern = c.urlPath()
		common.SetContent(c.body)
		common.SetContentType(requests.Json)
		// The API's documentation requires a nonce, and the SDK adds none.
		common.Headers["x-acs-signature-nonce"] = uuid.NewString()
	}
	common.TransToAcsRequest()
	return common
}
