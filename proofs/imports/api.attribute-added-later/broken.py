from sklearn.feature_extraction.text import CountVectorizer

print(CountVectorizer().fit(["red fox"]).get_feature_names_out())
