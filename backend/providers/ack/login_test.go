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
func atHome(t *testing.T, name string, test func(f *fixture)) {
	t.Helper()
	demoCase(t, name, func(f *fixture) {
		home := f.TempDir()
		f.Setenv("HOME", home)
		f.Setenv("USERPROFILE", home)
		for _, entry := range os.Environ() {
			if name, _, _ := strings.Cut(entry, "="); cliVariable.MatchString(name) {
				f.Setenv(name, "")
			}
		}
		f.connect(endpoint, Options{})
		test(f)
	})
}

func (f *fixture) save(name, text string) string {
	path := inHome(name)
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (f *fixture) saveProfiles(profiles ...string) {
	f.save(cliFile, `{"current":"p","profiles":[{`+strings.Join(profiles, "},{")+`}]}`)
}

func (f *fixture) setKeys(secret string) {
	f.Setenv("ALIBABA_CLOUD_ACCESS_KEY_ID", acksim.KeyID)
	f.Setenv("ALIBABA_CLOUD_ACCESS_KEY_SECRET", secret)
}

func (f *fixture) tryLogin() error {
	_, err := f.Clusters(f.Context(), "cn-hangzhou")
	return err
}

func TestLoginsThatWork(t *testing.T) {
	for name, setUp := range map[string]func(f *fixture){
		"variables": func(f *fixture) { f.setKeys(" " + acksim.KeySecret + "\r") },
		"current profile": func(f *fixture) {
			f.saveProfiles(`"name":"default"`, `"name":"p","mode":"AK","sts_token":"left over",`+goodKeys)
		},
		"as Windows saves it": func(f *fixture) {
			f.save(cliFile, "\ufeff{\r\n\"current\":\"p \",\"profiles\":[{\"name\":\"p\",\"mode\":\"ak\","+goodKeys+"}]}\r\n")
		},
		"role": func(f *fixture) { f.saveProfiles(`"name":"p","mode":"RamRoleArn",` + opsRole + `,` + goodKeys) },
		"chained roles": func(f *fixture) {
			f.saveProfiles(`"name":"p","mode":"ChainableRamRoleArn","source_profile":"q",`+opsRole, `"name":"q","mode":"RamRoleArn",`+opsRole+`,`+goodKeys)
		},
		"OIDC": func(f *fixture) {
			f.Setenv("ALIBABA_CLOUD_OIDC_TOKEN_FILE", f.save("token", acksim.OIDCToken+"\n"))
			f.Setenv("ALIBABA_CLOUD_ROLE_ARN", "acs:ram::1:role/ops")
		},
		"SSO session": func(f *fixture) {
			f.saveProfiles(fmt.Sprintf(`"name":"p","mode":"CloudSSO","sts_expiration":%d,%s`, time.Now().Add(time.Hour).Unix(), goodKeys))
		},
		"process": func(f *fixture) {
			f.saveProfiles(`"name":"p","mode":"External","process_command":"cat ` + f.save("keys", `{"mode":"AK",`+goodKeys+`}`) + `"`)
		},
		"the SDK's file": func(f *fixture) {
			f.save(".alibabacloud/credentials", "[default]\r\ntype = access_key\r\naccess_key_id = "+acksim.KeyID+"\r\naccess_key_secret = "+acksim.KeySecret)
		},
	} {
		atHome(t, name, func(f *fixture) {
			setUp(f)
			f.must(f.tryLogin())
			f.equal(len(f.pool("transcode").Gaps), 0) // ESS, which signs in another way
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
		atHome(t, reason, func(f *fixture) {
			f.setKeys(acksim.KeySecret)
			f.save(cliFile, file)
			f.connect(endpoint, Options{Profile: "p"})
			err := f.tryLogin()
			f.fails(err, backend.KindLogin, "profile p", reason)
			f.hides(err.Error(), acksim.KeySecret)
			f.equal(len(f.requests), 0)
		})
	}
}

func TestMendingAndRenewing(t *testing.T) {
	atHome(t, "nothing found", func(f *fixture) {
		f.fails(f.tryLogin(), backend.KindLogin, "aliyun configure")
		f.equal([]int{len(f.requests), len(Logins())}, []int{0, 0})
	})
	atHome(t, "a wrong secret, then the right one", func(f *fixture) {
		f.saveProfiles(`"name":"p","mode":"StsToken","access_key_id":"` + acksim.KeyID + `","access_key_secret":"mistyped","sts_token":"session-token"`)
		err := f.tryLogin()
		f.fails(err, backend.KindLogin, "secret is probably wrong")
		f.hides(err.Error(), "mistyped", "session-token")
		failure, _ := errors.AsType[*backend.Error](err)
		f.equal(failure.Command, []string{"aliyun", "configure", "--profile", "p"})
		f.saveProfiles(`"name":"p",` + goodKeys)
		f.must(f.tryLogin())
	})
	atHome(t, "a role's session", func(f *fixture) {
		f.saveProfiles(`"name":"p","mode":"RamRoleArn",` + opsRole + `,` + goodKeys)
		before := f.Login()
		for range 3 {
			f.must(f.tryLogin())
			time.Sleep(40 * time.Minute)
		}
		f.equal([]any{len(f.sent("AssumeRole")), f.Login()}, []any{2, before})
	})
	atHome(t, "the SDK's debug output", func(f *fixture) {
		f.setKeys(acksim.KeySecret)
		f.Setenv("DEBUG", "sdk")
		f.fails(f.tryLogin(), backend.KindLogin, "unset DEBUG")
	})
}

func TestInstanceRoleIsAskedOnlyAtTheEndpoint(t *testing.T) {
	atHome(t, "allowed", func(f *fixture) {
		f.canned[""] = func(w http.ResponseWriter, asked *http.Request) {
			_, _ = io.WriteString(w, map[string]string{
				endpoint + "/latest/api/token":                              "ticket",
				endpoint + "/latest/meta-data/ram/security-credentials/":    "ops",
				endpoint + "/latest/meta-data/ram/security-credentials/ops": `{"AccessKeyId":"` + acksim.KeyID + `","AccessKeySecret":"` + acksim.KeySecret + `"}`,
			}[asked.URL.String()])
		}
		f.connect(endpoint, Options{InstanceRole: true})
		f.must(f.tryLogin())
		f.equal(f.last("").Header.Get("X-Aliyun-Ecs-Metadata-Token"), "ticket")
	})
}

func TestLoginsAreFoundWithoutACall(t *testing.T) {
	atHome(t, "variables and profiles", func(f *fixture) {
		f.setKeys(acksim.KeySecret)
		f.saveProfiles(`"name":"default"`, `"name":"q","access_key_id":"other"`, `"name":"p","region_id":" CN-Beijing",`+goodKeys)
		f.equal(Logins(), []Options{{Profile: "p", Regions: []string{"cn-beijing"}}, {Profile: "q"}})
		f.Setenv("ALIBABA_CLOUD_PROFILE", "q")
		f.equal(Logins(), []Options{{Profile: "q"}, {Profile: "p", Regions: []string{"cn-beijing"}}})
		f.Setenv("ALIBABA_CLOUD_IGNORE_PROFILE", "TRUE")
		f.equal(Logins(), []Options{{}})
		_, err := f.Regions(f.Context())
		f.fails(err, backend.KindLogin, "no region is set")
		ours := f.Login().Fingerprint
		f.connect(endpoint, Options{Profile: "q"})
		f.equal([]any{f.Login().Fingerprint == ours, len(f.requests)}, []any{false, 0})
	})
}
