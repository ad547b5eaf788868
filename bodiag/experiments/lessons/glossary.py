"""The words that the lessons introduce."""

TERMS = {
    "Trial": "One configuration, tried once. Its result is a loss, and lower is better. A run starts with a warm-up "
    "of random trials, and its seed fixes all its random draws.",
    "TPE": "The tree-structured Parzen estimator splits the trials so far into good and bad, and smooths each group "
    "into a density. It tries next where good trials are common and bad ones are rare.",
    "SMAC": "Sequential model-based algorithm configuration fits a forest of decision trees to the trials so far. It "
    "tries next where that forest predicts a low loss, or where its trees disagree.",
    "Surrogate": "A cheap model that stands in for the costly experiment. Fitted to the trials so far, it predicts the "
    "loss of any configuration, with a spread that says how unsure it is.",
    "Incumbent": "The best trial so far. Its loss is the mark that a candidate for the next trial has to beat, so it "
    "must be on the same scale as the surrogate's predictions.",
    "Acquisition": "The score that picks the next trial from many candidates. It rewards a low predicted loss and a "
    "wide spread. Expected improvement (EI) is the usual one.",
    "ET and RF": "Extra trees and the random forest: two kinds of forest that SMAC can use as its surrogate. ET splits "
    "at random thresholds, and RF at the best ones.",
    "Branch": "One value of a top-level choice, with the parameters that exist only for it. Here each classifier is a "
    "branch, such as random_forest, or libsvm_svc, the support vector machine (SVM) with a kernel.",
    "Gaussian process": "A surrogate that draws a smooth surface through the trials so far. It is sure near them, and "
    "less so the farther it is from any. Its length scale says how far a trial's result reaches.",
    "PSO": "Particle swarm optimisation keeps no model. A swarm of points moves through the space, each drawn to the "
    "best place that it has seen and to the best that any has. Inertia is how much of its speed a particle keeps.",
}
