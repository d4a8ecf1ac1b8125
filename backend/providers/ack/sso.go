package ack

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

var (
	oauthHosts        = map[string]string{"CN": "https://oauth.aliyun.com", "INTL": "https://oauth.alibabacloud.com"}
	errSessionExpired = errors.New("the session has expired")
)

// signedInKeys serves CloudSSO and OAuth profiles. The CLI keeps temporary keys
// in them, and the token of a sign-in, which lasts longer and buys new ones.
func (c *client) signedInKeys(ctx context.Context, file profileFile, step profile) (keys, error) {
	stored := savedSession(step)
	if stored.complete() && time.Until(stored.Expires.Time) > renewAhead {
		return stored, nil
	}
	renewed, err := c.renew(ctx, step)
	switch {
	case err == nil:
		return renewed, nil
	case stored.complete() && time.Now().Before(stored.Expires.Time):
		return stored, nil
	case errors.Is(err, errSessionExpired) && step.Mode == modeOAuth && step.OAuthRefreshToken != "" && c.conn.Endpoint+c.options.CredentialsFile == "":
		return c.renewByCLI(ctx, file, step.Name)
	}
	return keys{}, err
}

func savedSession(step profile) keys {
	stored := keys{ID: step.KeyID, Secret: step.Secret, Token: step.Token}
	stored.Expires.Time = time.Unix(step.TokenExpires, 0)
	return stored
}

// renewByCLI leaves a refresh token to the CLI. Using one may replace it, and
// the CLI would be signed out unless the new one were saved in its file.
func (c *client) renewByCLI(ctx context.Context, file profileFile, name string) (keys, error) {
	_, failed := runProgram(ctx, anyCLICall(name), false)
	file, err := readCLIConfig(file.path)
	step, _ := file.find(name)
	if stored := savedSession(step); stored.complete() && time.Now().Before(stored.Expires.Time) {
		return stored, nil
	}
	return keys{}, fmt.Errorf("%w, and the aliyun CLI did not renew it: %w", errSessionExpired, cmp.Or(err, failed, errors.New("it saved no keys")))
}

func (c *client) renew(ctx context.Context, step profile) (keys, error) {
	host, path, token, expires := oauthHosts[strings.ToUpper(step.OAuthSite)], "/v1/exchange", step.OAuthToken, step.OAuthTokenExpires
	var body []byte
	if step.Mode == modeSSO {
		host, path, token, expires = step.SSOAddress, "/cloud-credentials", step.SSOToken, step.SSOTokenExpires
		body = wire.JSON(map[string]string{"AccountId": step.SSOAccount, "AccessConfigurationId": step.SSOAccess})
	}
	if token == "" || time.Now().Unix() >= expires {
		return keys{}, errSessionExpired
	}
	site, err := url.Parse(host)
	if err != nil || site.Host == "" {
		return keys{}, errors.New("it has no valid cloud_sso_sign_in_url or oauth_site_type")
	}
	address := cmp.Or(strings.TrimSuffix(c.conn.Endpoint, "/"), site.Scheme+"://"+site.Host) + path
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return keys{}, errors.New("the source's endpoint is not a URL such as https://host")
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json"},
		"User-Agent": {cmp.Or(c.conn.UserAgent, "pooldeck")},
	}
	response, err := wire.Send(c.conn, wire.NewGate(c.conn.Budget, defaultBudget), request, false)
	if err != nil {
		return keys{}, err
	}
	// CloudSSO wraps the keys, and OAuth does not.
	var reply struct {
		keys
		CloudCredential keys
	}
	_ = json.Unmarshal(response.Body, &reply) // any other reply has no keys
	switch granted, status := cmp.Or(reply.CloudCredential, reply.keys), response.Status; {
	case status == http.StatusOK && granted.complete():
		return granted, nil
	case status/100 == 4 && status != http.StatusTooManyRequests:
		return keys{}, fmt.Errorf("%w: its renewal was refused with HTTP %d", errSessionExpired, status)
	default:
		return keys{}, backend.Errorf(backend.KindUnreachable, "the sign-in service answered HTTP %d, without keys", status)
	}
}
