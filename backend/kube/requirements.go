package kube

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"pooldeck/backend"
)

// fitsMakeup judges a pool whose controller makes whatever node a pod asks for, within its
// requirements. It takes no account of size, since the machines on offer are not known.
func fitsMakeup(pool backend.Pool) func(*pod) bool {
	taints, known := kubeTaints(pool.Taints), map[*placement]bool{}
	return func(p *pod) bool {
		fits, judged := known[p.placement]
		if !judged {
			fits = p.placement.toleratesAll(taints) && slices.ContainsFunc(p.placement.alternatives(), func(asked []backend.Requirement) bool { return canMake(pool, asked) })
			known[p.placement] = fits
		}
		return fits
	}
}

// alternatives are the sets of requirements, any one of which would do for a pod.
func (p *placement) alternatives() [][]backend.Requirement {
	var selected []backend.Requirement
	for key, value := range p.selector {
		selected = append(selected, backend.Requirement{Key: key, Operator: string(corev1.NodeSelectorOpIn), Values: []string{value}})
	}
	if p.required == nil {
		return [][]backend.Requirement{selected}
	}
	return backend.Map(p.required.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) []backend.Requirement {
		return slices.Concat(selected, backend.Map(term.MatchExpressions, func(rule corev1.NodeSelectorRequirement) backend.Requirement {
			return backend.Requirement{Key: rule.Key, Operator: string(rule.Operator), Values: rule.Values}
		}))
	})
}

// canMake reports whether each label that is asked about can have a value, or none, that suits both the pool and the pod.
func canMake(pool backend.Pool, asked []backend.Requirement) bool {
	fixed := map[string]string{}
	maps.Copy(fixed, pool.Labels)
	maps.Copy(fixed, pool.NodeLabels)
	return !slices.ContainsFunc(asked, func(one backend.Requirement) bool {
		other := func(rule backend.Requirement) bool { return rule.Key != one.Key }
		own := slices.DeleteFunc(slices.Clone(pool.Makeup.Requirements), other)
		rules := slices.Concat(own, slices.DeleteFunc(slices.Clone(asked), other))
		suits := func(value string, present bool) bool {
			return !slices.ContainsFunc(rules, func(rule backend.Requirement) bool { return !meets(rule, value, present) })
		}
		if value, isFixed := fixed[one.Key]; isFixed {
			return !suits(value, true)
		}
		free := len(own) > 0 || isOpen(one.Key, pool.Makeup.OpenDomains)
		return !suits("", false) && (!free || !slices.ContainsFunc(candidates(rules), func(value string) bool { return suits(value, true) }))
	})
}

func isOpen(key string, domains []string) bool {
	domain, _, qualified := strings.Cut(key, "/")
	return qualified && slices.ContainsFunc(domains, func(open string) bool { return domain == open || strings.HasSuffix(domain, "."+open) })
}

// candidates has a value that meets all the rules, if any does.
func candidates(rules []backend.Requirement) []string {
	values := []string{"any other"}
	for _, rule := range rules {
		for _, value := range rule.Values {
			values = append(values, value)
			if n, err := strconv.Atoi(value); err == nil {
				values = append(values, strconv.Itoa(n-1), strconv.Itoa(n+1))
			}
		}
	}
	return values
}

func meets(rule backend.Requirement, value string, present bool) bool {
	switch rule.Operator {
	case "In":
		return present && slices.Contains(rule.Values, value)
	case "NotIn":
		return !present || !slices.Contains(rule.Values, value)
	case "Exists":
		return present
	case "DoesNotExist":
		return !present
	}
	n, err := strconv.Atoi(value)
	bound, boundErr := strconv.Atoi(strings.Join(rule.Values, " "))
	return err == nil && boundErr == nil && map[string]bool{"Gt": n > bound, "Gte": n >= bound, "Lt": n < bound, "Lte": n <= bound}[rule.Operator]
}
