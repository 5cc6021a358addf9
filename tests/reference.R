# Prints the values that the tests compare with. Run from the project's root.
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
