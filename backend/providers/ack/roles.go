package ack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/textfile"
)

const (
	metadataAddress = "http://100.100.100.200"
	metadataTimeout = 5 * time.Second
)

func (o Options) roleCall(action string, step profile) call {
	form := map[string]string{
		"RoleArn":         step.RoleARN,
		"RoleSessionName": cmp.Or(step.SessionName, "pooldeck"),
		"DurationSeconds": strconv.Itoa(cmp.Or(step.SessionLength, 3600)),
	}
	if step.Policy != "" {
		form["Policy"] = step.Policy
	}
	return call{service: o.stsFor(step), action: action, region: step.STSRegion, method: http.MethodPost, form: form, expect: []string{"Credentials"}}
}

func (o Options) stsFor(step profile) service {
	service := sts
	if step.STSInVPC && step.STSRegion != "" {
		service.host = "sts-vpc"
	}
	service.fixed = cmp.Or(step.STSEndpoint, o.variable("STS_ENDPOINT"))
	if service.fixed != "" && !strings.Contains(service.fixed, "://") {
		service.fixed = "https://" + service.fixed
	}
	return service
}

func (c *client) assumeRole(ctx context.Context, caller *session, step profile) (keys, error) {
	assume := c.options.roleCall("AssumeRole", step)
	if step.ExternalID != "" {
		assume.form["ExternalId"] = step.ExternalID
	}
	return c.roleKeys(ctx, caller, assume)
}

func (c *client) assumeRoleWithOIDC(ctx context.Context, from *session, step profile) (keys, error) {
	token, err := textfile.Read(step.OIDCTokenFile, maxProfileBytes)
	if err != nil {
		return keys{}, fmt.Errorf("the OIDC token cannot be read: %w", err)
	}
	assume := c.options.roleCall("AssumeRoleWithOIDC", step)
	assume.form["OIDCProviderArn"] = step.OIDCProvider
	assume.form["OIDCToken"] = strings.TrimSpace(string(token))
	assume.secrets = []string{assume.form["OIDCToken"]}
	return c.roleKeys(ctx, &session{login: from.login, account: from.account}, assume)
}

func (c *client) roleKeys(ctx context.Context, caller *session, assume call) (keys, error) {
	answer, err := c.sendAs(ctx, caller, assume)
	if err != nil {
		return keys{}, err
	}
	var reply struct{ Credentials keys }
	if json.Unmarshal(answer.Body, &reply) != nil || !reply.Credentials.complete() {
		return keys{}, assume.unreadable()
	}
	return reply.Credentials, nil
}

func (c *client) instanceKeys(ctx context.Context, role string) (keys, error) {
	if !c.options.InstanceRole {
		return keys{}, &backend.Error{Kind: backend.KindLogin, Message: "it uses the ECS instance's role", Remedy: "set instanceRole: true on the source to allow that"}
	}
	if c.options.flag("ECS_METADATA_DISABLED") {
		return keys{}, &backend.Error{Kind: backend.KindLogin, Message: "instance metadata is switched off", Remedy: "unset ALIBABA_CLOUD_ECS_METADATA_DISABLED"}
	}
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	base := strings.TrimSuffix(cmp.Or(c.conn.Endpoint, metadataAddress), "/") + "/latest/"
	header := http.Header{}
	// Only instances in hardened mode insist on a token.
	lifetime := http.Header{"X-Aliyun-Ecs-Metadata-Token-Ttl-Seconds": {"60"}}
	if token, err := c.fetch(ctx, http.MethodPut, base+"api/token", lifetime); err == nil {
		header.Set("X-Aliyun-Ecs-Metadata-Token", string(token))
	}
	roles := base + "meta-data/ram/security-credentials/"
	if role == "" {
		name, err := c.fetch(ctx, http.MethodGet, roles, header)
		if err != nil {
			return keys{}, err
		}
		role = strings.TrimSpace(string(name))
	}
	return c.servedKeys(ctx, roles+url.PathEscape(role), header)
}

func (c *client) servedKeys(ctx context.Context, address string, header http.Header) (keys, error) {
	body, err := c.fetch(ctx, http.MethodGet, address, header)
	if err != nil {
		return keys{}, err
	}
	var served keys
	if json.Unmarshal(body, &served) != nil || !served.complete() {
		return keys{}, errors.New("the credentials service answered without keys")
	}
	return served, nil
}

// fetch asks a service beside this machine for credentials. It uses no proxy,
// which would see them, or answer with those of its own instance.
func (c *client) fetch(ctx context.Context, method, address string, header http.Header) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, errors.New("the address of the credentials service is not a URL")
	}
	if header != nil {
		request.Header = header
	}
	conn := c.conn
	if conn.Transport == nil {
		conn.Transport = &http.Transport{DisableKeepAlives: true}
	}
	response, err := wire.Send(conn, wire.NewGate(conn.Budget, defaultBudget), request, false)
	if err == nil && response.Status != http.StatusOK {
		return nil, fmt.Errorf("the credentials service answered HTTP %d", response.Status)
	}
	return response.Body, err
}
