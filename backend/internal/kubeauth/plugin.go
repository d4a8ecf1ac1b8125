package kubeauth

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	credentials "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"pooldeck/backend/internal/awssso"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
)

const backgroundTimeout = 15 * time.Second

type backgroundKey struct{}

// InBackground marks sign-ins that queue behind each other, and hold up no other.
func InBackground(ctx context.Context) context.Context {
	return context.WithValue(ctx, backgroundKey{}, true)
}

// SignIn gives credentials that are good now, and says when they expire, if it
// knows. It runs the context's exec plugin itself, because client-go would
// give the plugin our stderr and wait for it for ever.
func (l *Login) SignIn(ctx context.Context) (config *rest.Config, expires time.Time, err error) {
	config, plugin := rest.CopyConfig(l.config), l.config.ExecProvider
	if plugin == nil {
		return config, expires, nil
	}
	request, err := pluginRequest(config)
	if err != nil {
		return nil, expires, Unusable(l.context, err)
	}
	if plugin.InteractiveMode == api.AlwaysExecInteractiveMode {
		return nil, expires, LoginError("set its interactiveMode to IfAvailable, and log in beforehand",
			"the login plugin %s always needs a terminal, and is given none", filepath.Base(plugin.Command))
	}
	timeout := wire.CallTimeout
	if ctx.Value(backgroundKey{}) != nil {
		done, err := l.awaitTurn(ctx, plugin)
		if err != nil {
			return nil, expires, err
		}
		defer done()
		timeout = backgroundTimeout
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	command := exec.CommandContext(limited, plugin.Command, plugin.Args...)
	command.Env = append(os.Environ(), "KUBERNETES_EXEC_INFO="+string(request))
	for _, variable := range plugin.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	spawn.Login(command, false)
	release, err := denyBrowser(command)
	if err != nil {
		return nil, expires, l.pluginFailure(plugin, err, false)
	}
	defer release()
	output, err := command.Output()
	if ctx.Err() != nil {
		return nil, expires, l.cutShort(ctx, plugin)
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, expires, l.pluginFailure(plugin, err, limited.Err() != nil)
	}

	var answer credentials.ExecCredential
	if json.Unmarshal(output, &answer) != nil || answer.Status == nil || answer.Status.Token+answer.Status.ClientKeyData == "" {
		return nil, expires, l.pluginFailure(plugin, errors.New("it gave no credentials"), false)
	}
	config.ExecProvider, config.BearerToken = nil, answer.Status.Token
	config.CertData, config.KeyData = []byte(answer.Status.ClientCertificateData), []byte(answer.Status.ClientKeyData)
	return config, cmp.Or(answer.Status.ExpirationTimestamp, &metav1.Time{}).Time, nil
}

// ErrTooSlow is a cause for ending a sign-in's context that blames its plugin.
var ErrTooSlow = errors.New("the login did not finish in time")

func (l *Login) cutShort(ctx context.Context, plugin *api.ExecConfig) error {
	if errors.Is(context.Cause(ctx), ErrTooSlow) {
		return l.pluginFailure(plugin, ErrTooSlow, true)
	}
	return wire.Unanswered(ctx.Err(), false)
}

func pluginRequest(config *rest.Config) ([]byte, error) {
	request := credentials.ExecCredential{TypeMeta: metav1.TypeMeta{Kind: "ExecCredential", APIVersion: config.ExecProvider.APIVersion}}
	if config.ExecProvider.ProvideClusterInfo {
		cluster, err := rest.ConfigToExecCluster(config)
		if err != nil {
			return nil, err
		}
		request.Spec.Cluster = &credentials.Cluster{}
		if err := credentials.Convert_clientauthentication_Cluster_To_v1_Cluster(cluster, request.Spec.Cluster, nil); err != nil {
			return nil, err
		}
	}
	return json.Marshal(request)
}

func (l *Login) pluginFailure(plugin *api.ExecConfig, cause error, timedOut bool) error {
	name := strings.TrimSuffix(filepath.Base(plugin.Command), ".exe")
	if errors.Is(cause, exec.ErrNotFound) || errors.Is(cause, os.ErrNotExist) {
		return LoginError(cmp.Or(strings.TrimSpace(plugin.InstallHint), "install it"), "the login plugin %s is not installed", name)
	}
	said := cause.Error()
	if timedOut {
		said = "it did not finish in time, and may be waiting for a sign-in"
	} else if exit, ok := errors.AsType[*exec.ExitError](cause); ok {
		complaint := bytes.TrimSpace(exit.Stderr)
		said = cmp.Or(string(complaint[bytes.LastIndexByte(complaint, '\n')+1:]), said)
	}
	// Running the plugin itself would print its token on the screen.
	command := []string{"kubectl", "--context=" + l.context, "auth", "whoami"}
	if l.path != "" {
		command = slices.Insert(command, 1, "--kubeconfig="+l.path)
	}
	// Contexts that run a plugin alike share its login. Those of AWS differ by their cluster's name too.
	login := "plugin " + wire.Fingerprint(fmt.Sprint(plugin.Command, plugin.Args, plugin.Env)) // arguments may be secret
	if name == "aws" {
		login = "plugin aws " + awsProfile(plugin) + " " + mask.Text(said)
	}
	if name == "aws" && strings.Contains(strings.ToLower(said), "sso") {
		sso := awssso.Named(awsProfile(plugin), PluginVariable(plugin, "AWS_CONFIG_FILE"))
		command, login = sso.Command, cmp.Or(sso.Name, login)
	}
	failure := LoginError("log in with `"+shellquote.Join(command...)+"`", "the login plugin %s failed: %.300s", name, mask.Text(said))
	failure.Command, failure.Login = command, login
	return failure
}

func awsProfile(plugin *api.ExecConfig) string {
	if at := slices.Index(plugin.Args, "--profile"); at >= 0 && at+1 < len(plugin.Args) {
		return plugin.Args[at+1]
	}
	return cmp.Or(PluginVariable(plugin, "AWS_PROFILE"), "default")
}

// PluginVariable is an environment variable as the plugin sees it.
func PluginVariable(plugin *api.ExecConfig, name string) string {
	for _, variable := range plugin.Env {
		if variable.Name == name {
			return variable.Value
		}
	}
	return os.Getenv(name)
}
