package ack

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	acksim "pooldeck/backend/providers/ack/sim"
)

const (
	goodKeys = `"access_key_id":"` + acksim.KeyID + `","access_key_secret":"` + acksim.KeySecret + `"`
	opsRole  = `"ram_role_arn":"acs:ram::1:role/ops"`
	cliFile  = ".aliyun/config.json"
)

var cliVariable = regexp.MustCompile(`^(ALIBABA|ALICLOUD|ACCESS_KEY|SECURITY_TOKEN|REGION)`)

// atHome gives a test an empty home directory and none of the aliyun CLI's variables.
func atHome(t *testing.T, name string, test func(b *bed)) {
	t.Helper()
	demoCase(t, name, func(b *bed) {
		home := b.TempDir()
		b.Setenv("HOME", home)
		b.Setenv("USERPROFILE", home)
		for _, entry := range os.Environ() {
			if name, _, _ := strings.Cut(entry, "="); cliVariable.MatchString(name) {
				b.Setenv(name, "")
			}
		}
		b.connect(endpoint, Options{})
		test(b)
	})
}

func (b *bed) save(name, text string) string {
	path := inHome(name)
	b.must(os.MkdirAll(filepath.Dir(path), 0o700))
	b.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (b *bed) saveProfiles(profiles ...string) {
	b.save(cliFile, `{"current":"p","profiles":[{`+strings.Join(profiles, "},{")+`}]}`)
}

func (b *bed) setKeys(secret string) {
	b.Setenv("ALIBABA_CLOUD_ACCESS_KEY_ID", acksim.KeyID)
	b.Setenv("ALIBABA_CLOUD_ACCESS_KEY_SECRET", secret)
}

func (b *bed) tryLogin() error {
	_, err := b.Clusters(b.Context(), "cn-hangzhou")
	return err
}

func TestLoginsThatWork(t *testing.T) {
	for name, setUp := range map[string]func(b *bed){
		"variables": func(b *bed) { b.setKeys(" " + acksim.KeySecret + "\r") },
		"current profile": func(b *bed) {
			b.saveProfiles(`"name":"default"`, `"name":"p","mode":"AK","sts_token":"left over",`+goodKeys)
		},
		"as Windows saves it": func(b *bed) {
			b.save(cliFile, "\ufeff{\r\n\"current\":\"p \",\"profiles\":[{\"name\":\"p\",\"mode\":\"ak\","+goodKeys+"}]}\r\n")
		},
		"role": func(b *bed) { b.saveProfiles(`"name":"p","mode":"RamRoleArn",` + opsRole + `,` + goodKeys) },
		"chained roles": func(b *bed) {
			b.saveProfiles(`"name":"p","mode":"ChainableRamRoleArn","source_profile":"q",`+opsRole, `"name":"q","mode":"RamRoleArn",`+opsRole+`,`+goodKeys)
		},
		"OIDC": func(b *bed) {
			b.Setenv("ALIBABA_CLOUD_OIDC_TOKEN_FILE", b.save("token", acksim.OIDCToken+"\n"))
			b.Setenv("ALIBABA_CLOUD_ROLE_ARN", "acs:ram::1:role/ops")
		},
		"SSO session": func(b *bed) {
			b.saveProfiles(fmt.Sprintf(`"name":"p","mode":"CloudSSO","sts_expiration":%d,%s`, time.Now().Add(time.Hour).Unix(), goodKeys))
		},
		"process": func(b *bed) {
			b.saveProfiles(`"name":"p","mode":"External","process_command":"cat ` + b.save("keys", `{"mode":"AK",`+goodKeys+`}`) + `"`)
		},
		"the SDK's file": func(b *bed) {
			b.save(".alibabacloud/credentials", "[default]\r\ntype = access_key\r\naccess_key_id = "+acksim.KeyID+"\r\naccess_key_secret = "+acksim.KeySecret)
		},
	} {
		atHome(t, name, func(b *bed) {
			setUp(b)
			b.must(b.tryLogin())
			b.equal(len(b.pool("transcode").Gaps), 0) // ESS, which signs in another way
		})
	}
}

func TestABrokenProfileNeverFallsBack(t *testing.T) {
	for reason, file := range map[string]string{
		`found: "default"`:       `{"profiles":[{"name":"default",` + goodKeys + `}]}`,
		"(line 2)":               `{"profiles":[{"name":"p",` + goodKeys + ",\n}]}",
		"in a circle":            `{"profiles":[{"name":"p","mode":"ChainableRamRoleArn","source_profile":"p"}]}`,
		"is not supported":       `{"profiles":[{"name":"p","mode":"RsaKeyPair"}]}`,
		"secret is missing":      `{"profiles":[{"name":"p","access_key_id":"id"}]}`,
		"session has expired":    `{"profiles":[{"name":"p","mode":"CloudSSO","sts_expiration":1,` + goodKeys + `}]}`,
		"set instanceRole: true": `{"profiles":[{"name":"p","mode":"EcsRamRole"}]}`,
	} {
		atHome(t, reason, func(b *bed) {
			b.setKeys(acksim.KeySecret)
			b.save(cliFile, file)
			b.connect(endpoint, Options{Profile: "p"})
			err := b.tryLogin()
			b.fails(err, backend.KindLogin, "profile p", reason)
			b.hides(err.Error(), acksim.KeySecret)
			b.equal(len(b.requests), 0)
		})
	}
}

func TestMendingAndRenewing(t *testing.T) {
	atHome(t, "nothing found", func(b *bed) {
		b.fails(b.tryLogin(), backend.KindLogin, "aliyun configure")
		b.equal([]int{len(b.requests), len(Logins())}, []int{0, 0})
	})
	atHome(t, "a wrong secret, then the right one", func(b *bed) {
		b.saveProfiles(`"name":"p","mode":"StsToken","access_key_id":"` + acksim.KeyID + `","access_key_secret":"mistyped","sts_token":"session-token"`)
		err := b.tryLogin()
		b.fails(err, backend.KindLogin, "secret is probably wrong")
		b.hides(err.Error(), "mistyped", "session-token")
		failure, _ := errors.AsType[*backend.Error](err)
		b.equal(failure.Command, []string{"aliyun", "configure", "--profile", "p"})
		b.saveProfiles(`"name":"p",` + goodKeys)
		b.must(b.tryLogin())
	})
	atHome(t, "a role's session", func(b *bed) {
		b.saveProfiles(`"name":"p","mode":"RamRoleArn",` + opsRole + `,` + goodKeys)
		before := b.Login()
		for range 3 {
			b.must(b.tryLogin())
			time.Sleep(40 * time.Minute)
		}
		b.equal([]any{len(b.sent("AssumeRole")), b.Login()}, []any{2, before})
	})
	atHome(t, "the SDK's debug output", func(b *bed) {
		b.setKeys(acksim.KeySecret)
		b.Setenv("DEBUG", "sdk")
		b.fails(b.tryLogin(), backend.KindLogin, "unset DEBUG")
	})
}

func TestInstanceRoleIsAskedOnlyAtTheEndpoint(t *testing.T) {
	atHome(t, "allowed", func(b *bed) {
		b.canned[""] = func(w http.ResponseWriter, asked *http.Request) {
			_, _ = io.WriteString(w, map[string]string{
				endpoint + "/latest/api/token":                              "ticket",
				endpoint + "/latest/meta-data/ram/security-credentials/":    "ops",
				endpoint + "/latest/meta-data/ram/security-credentials/ops": `{"AccessKeyId":"` + acksim.KeyID + `","AccessKeySecret":"` + acksim.KeySecret + `"}`,
			}[asked.URL.String()])
		}
		b.connect(endpoint, Options{InstanceRole: true})
		b.must(b.tryLogin())
		b.equal(b.last("").Header.Get("X-Aliyun-Ecs-Metadata-Token"), "ticket")
	})
}

func TestLoginsAreFoundWithoutACall(t *testing.T) {
	atHome(t, "variables and profiles", func(b *bed) {
		b.setKeys(acksim.KeySecret)
		b.saveProfiles(`"name":"default"`, `"name":"q","access_key_id":"other"`, `"name":"p","region_id":" CN-Beijing",`+goodKeys)
		b.equal(Logins(), []Options{{Profile: "p", Regions: []string{"cn-beijing"}}, {Profile: "q"}})
		b.Setenv("ALIBABA_CLOUD_PROFILE", "q")
		b.equal(Logins(), []Options{{Profile: "q"}, {Profile: "p", Regions: []string{"cn-beijing"}}})
		b.Setenv("ALIBABA_CLOUD_IGNORE_PROFILE", "TRUE")
		b.equal(Logins(), []Options{{}})
		_, err := b.Regions(b.Context())
		b.fails(err, backend.KindLogin, "no region is set")
		ours := b.Login().Fingerprint
		b.connect(endpoint, Options{Profile: "q"})
		b.equal([]any{b.Login().Fingerprint == ours, len(b.requests)}, []any{false, 0})
	})
}
