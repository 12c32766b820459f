from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

Pipeline([("clf", SVC())]).set_params(C=10)
