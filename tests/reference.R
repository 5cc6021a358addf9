# The source of every R value that the tests compare with. Run from the project's root.
library(survival)
options(digits = 10)
read <- function(name) read.csv(file.path("adequacy/datasets", name))
trials <- list(
  diabetic = transform(read("diabetic.csv"), x = trt),
  gehan = transform(read("gehan.csv"), id = pair, status = cens, x = treat == "6-MP")
)
for (name in names(trials)) for (ties in c("efron", "breslow", "exact")) {
  fit <- coxph(Surv(time, status) ~ x + strata(id), trials[[name]], ties = ties, eps = 1e-11)
  cat(name, ties, coef(fit), sqrt(fit$var), fit$loglik[2], "\n")
}
coal <- subset(read("coal_pairs.csv"), second > 0)
for (scale in c(1, 0)) {
  fit <- survreg(Surv(second / first) ~ 1, coal, dist = "loglogistic", scale = scale, rel.tolerance = 1e-13)
  cat("coal", -coef(fit) / fit$scale, 1 / fit$scale, fit$loglik[2], "\n")
}
shoes <- read("shoes.csv")
for (h in c(identity, log)) {
  cat("shoes", t.test(h(shoes$B), h(shoes$A), paired = TRUE)$conf.int,
      cor.test(h(shoes$B) - h(shoes$A), h(shoes$B) + h(shoes$A))$p.value, "\n")
}
cat("sleep", with(read("sleep.csv"), t.test(extra[group == 2], extra[group == 1], paired = TRUE))$conf.int, "\n")
share <- binom.test(colSums(read("traffic_pairs.csv")[c("limit", "no_limit")]))$conf.int
cat("traffic", share / (1 - share), "\n")
flchain <- read("flchain_pairs.csv")
cat("flchain", summary(coxph(Surv(days, death) ~ high + strata(pair), flchain))$conf.int[-2], "\n")
cat("rats", summary(coxph(Surv(time, status) ~ rx + strata(litter), read("rats.csv")))$conf.int[-2], "\n")
for (part in split(read("retinopathy.csv"), ~type)) {
  cat(part$type[1], summary(coxph(Surv(futime, status) ~ trt + strata(id), part))$conf.int[-2], "\n")
}
doctors <- glm(cbind(smk, non) ~ offset(log(py_smk / py_non)), binomial, read("doctors.csv"))
cat("doctors", exp(c(coef(doctors), confint.default(doctors))), "\n")
drove <- with(read("backpain.csv"), tapply(driver == "yes", list(ID, status), c))
test <- binom.test(c(sum(drove[, 1] > drove[, 2]), sum(drove[, 1] < drove[, 2])))
cat("backpain", test$conf.int / (1 - test$conf.int), test$p.value, "\n")

# The files in tests/cases.
case <- function(name, ...) read.csv(file.path("tests/cases", name), ...)
ratio <- function(fit) summary(fit)$conf.int[1, -2]
paired <- function(x, y) with(t.test(x, y, paired = TRUE), c(estimate, conf.int))
exact_odds <- function(one, other) with(binom.test(c(one, other)), c(one / other, conf.int / (1 - conf.int)))
deaths <- transform(case("days_to_death.csv"), time = ifelse(vital_status == "Dead", days_to_death, days_to_last_follow_up))
cat("days_to_death", ratio(coxph(Surv(time, vital_status == "Dead") ~ arm + strata(id), deaths)), "\n")
cat("missing_999", with(case("missing_999.csv", na.strings = "999"), paired(after, before)), "\n")
cat("rownames_tab", with(read.table("tests/cases/rownames_tab.tsv"), paired(after, before)), "\n")
seconds <- function(x) sapply(strsplit(x, ":"), function(parts) sum(as.numeric(parts) * c(3600, 60, 1)))
cat("clock", with(case("clock.csv"), paired(seconds(treated), seconds(control))), "\n")
visits <- with(case("three_visits.csv"), split(score, redcap_event_name))
cat("three_visits", paired(visits$week_12_arm_1, visits$baseline_arm_1), "\n")
for (name in c("hump_hazard.csv", "ages_tight.csv")) {
  cat(name, ratio(coxph(Surv(time, status) ~ arm + strata(id), case(name))), "\n")
}
cat("on_off", with(case("on_off_alpha.csv"), exact_odds(sum(n_on), sum(n_off)) / alpha[1]), "\n")
cat("sets_odds", with(with(case("sets_odds.csv"), mantelhaen.test(case, exposed, set, exact = TRUE)), c(estimate, conf.int)), "\n")
cat("competing", ratio(coxph(Surv(time, status == 1) ~ arm + strata(pair), case("competing.csv"))), "\n")
cat("split_rows", ratio(coxph(Surv(tstart, tstop, event) ~ exposed + strata(pair), case("split_rows.csv"))), "\n")
cat("frequency", with(case("frequency.csv"), exact_odds(count[after > before], count[after < before])), "\n")
above <- with(case("two_levels.csv"), tapply(group == ">25", list(Set, Fail), c))
cat("two_levels", exact_odds(sum(above[, 2] > above[, 1]), sum(above[, 2] < above[, 1])), "\n")
glucose <- with(subset(case("analytes.csv"), PARAMCD == "GLUC"), split(AVAL, AVISIT))
cat("analytes", paired(glucose$`Week 8`, glucose$Baseline), "\n")
redcap <- with(case("redcap.csv"), split(value, redcap_event_name))
cat("redcap", paired(redcap$month_6_arm_1, redcap$baseline_arm_1), "\n")
gene <- case("gene_matrix.tsv", sep = "\t")[1, -1]
cat("gene_matrix", exact_odds(sum(gene[7:12]), sum(gene[1:6])), "\n")
thirds <- cut(ave(flchain$age, flchain$pair), quantile(ave(flchain$age, flchain$pair), 0:3 / 3, type = 1), include.lowest = TRUE)
for (part in split(flchain, thirds)) cat("flchain by age", ratio(coxph(Surv(days, death) ~ high + strata(pair), part))[1], "\n")

# Observational studies. These values go to reference.json, and the invented study to cases/observational.csv.
set.seed(1)
sizes <- sample(2:5, 120, TRUE)
d <- data.frame(set = rep(seq_along(sizes), sizes), arm = as.numeric(sequence(sizes) %in% c(1, 5)))
d <- within(d, {
  bmi <- round(rnorm(nrow(d), 25 + arm, 3), 1)
  smoker <- sample(c("current", "former", "never"), nrow(d), TRUE)
  centre <- set %% 12
  level <- rnorm(120)[set] / 2 + 0.6 * arm + 0.1 * (bmi - 25) + 0.4 * (smoker == "current")
  entry <- sample(0:3, nrow(d), TRUE)
  time <- entry + pmin(ceiling(rexp(nrow(d), exp(level) / 12)), 20)
  status <- (time - entry < 20) * sample(1:2, nrow(d), TRUE, c(3, 1))
  years <- round(runif(nrow(d), 0.5, 2), 2)
  count <- rpois(nrow(d), 3 * years * exp(level))
  yes <- rbinom(nrow(d), 1, plogis(level - 0.5))
  value <- round(exp(3 + level / 4 + rnorm(nrow(d)) / 10), 3)
})
d$level <- NULL
write.csv(d, "tests/cases/observational.csv", row.names = FALSE)
first_two <- subset(d, sequence(sizes) <= 2)
terms <- function(fit, rows = 1:4) {
  variance <- if (is.null(fit[["var"]])) vcov(fit) else fit[["var"]]
  list(coef = unname(fit$coefficients[rows]), se = unname(sqrt(diag(variance))[rows]))
}
found <- list()
for (design in c("sets", "pairs")) {
  x <- if (design == "sets") d else first_two
  own <- list()
  for (ties in c("efron", "breslow", "exact")) {
    own[[ties]] <- terms(coxph(Surv(entry, time, status == 1) ~ arm + bmi + smoker + strata(set), x, ties = ties, eps = 1e-11))
  }
  own$clogit <- terms(clogit(yes ~ arm + bmi + smoker + strata(set), x, eps = 1e-11))
  own$lm <- terms(lm(value ~ arm + bmi + smoker + factor(set), x), 2:5)
  own$log_lm <- terms(lm(log(value) ~ arm + bmi + smoker + factor(set), x), 2:5)
  own$poisson <- terms(glm(count ~ arm + bmi + smoker + factor(set) + offset(log(years)), poisson, x, epsilon = 1e-12), 2:5)
  found[[design]] <- own
}
found$clustered <- terms(coxph(Surv(time, status == 1) ~ arm + strata(set) + cluster(centre), d, ties = "breslow"), 1)
incidence <- summary(survfit(Surv(entry, time, factor(status)) ~ 1, subset(d, arm == 1), id = seq_len(sum(d$arm))), times = c(5, 10, 15))
found$incidence <- incidence$pstate[, 2]
found$flchain <- terms(coxph(Surv(days, death) ~ high + age + strata(pair), flchain, ties = "breslow", eps = 1e-11), 1:2)
mgus <- read("mgus_pairs.csv")
for (cause in 1:2) {
  found[[paste0("mgus", cause)]] <- terms(coxph(Surv(months, event == cause) ~ high + strata(pair), mgus, ties = "breslow"), 1)
}
found$mgus_incidence <- summary(survfit(Surv(months, factor(event)) ~ I(1 - high), mgus), times = 240)$pstate[, 2]
found$backpain <- terms(clogit(status == "case" ~ driver + suburban + strata(ID), read("backpain.csv"), eps = 1e-11), 1:2)
writeLines(jsonlite::toJSON(found, digits = 9, pretty = TRUE), "tests/reference.json")
